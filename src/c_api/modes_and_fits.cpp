// eigs and lstsq, and their reports.
#include <algorithm>
#include <limits>
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "c_api/handles.hpp"

namespace headrace::c_api {
namespace {

template <class Outcome>
headrace_report report_of(const Outcome& result) {
  return {.numbers = {{"iterations", static_cast<double>(result.iterations)}, {"seconds", result.seconds}},
          .texts = {{"status", std::string(to_string(result.status))},
                    {"message", result.message},
                    {"warnings", fmt::format("{}", fmt::join(result.warnings, "\n"))},
                    {"method", std::string(to_string(result.method))}}};
}

// `run` returns the report by value.
template <class Run>
int run_and_report(headrace_report** place, const Run& run) noexcept {
  if (place != nullptr) *place = nullptr;
  std::string failure;
  const int code = guarded([&] {
    headrace_report report = run();
    if (report.texts["status"] != "converged")
      failure = report.texts["status"] + ": " + report.texts["message"];
    if (place != nullptr) *place = std::make_unique<headrace_report>(std::move(report)).release();
  });
  return code != HEADRACE_SUCCESS || failure.empty() ? code : fail(HEADRACE_NOT_CONVERGED, failure);
}

template <class Value>
const Value& entry_of(const Named<Value>& entries, std::string_view kind, const char* name) {
  const auto entry = entries.find(text(name, "the name"));
  if (entry != entries.end()) return entry->second;
  std::vector<std::string_view> known;
  for (const auto& [key, value] : entries) known.push_back(key);
  refuse_name(fmt::format("the name of this report's {}", kind), name, known);
}

EigsOptions eigs_options(const headrace_options& given, int count) {
  EigsOptions options = {.count = count,
                         .which = given.which.value_or(given.shift ? Which::nearest : Which::smallest),
                         .shift = given.shift.value_or(0),
                         .rtol = given.solve.rtol,
                         .method = given.eigs_method,
                         .max_iterations = given.solve.max_iterations,
                         .block_size = given.solver.block_size,
                         .coordinates = given.coordinates.view(),
                         .dimensions = given.solver.dimensions,
                         .factor_monitor = given.solver.factor_monitor};
  if (given.solve.monitor)
    options.monitor = [&](const EigsProgress& now) {
      return given.solve.monitor({now.iterations, now.residual});
    };
  return options;
}

LstsqOptions lstsq_options(const headrace_options& given) {
  LstsqOptions options = {.damp = given.damp,
                          .rtol = given.solve.rtol,
                          .method = given.lstsq_method,
                          .max_iterations = given.solve.max_iterations,
                          .factor_monitor = given.solver.factor_monitor};
  if (given.solve.monitor)
    options.monitor = [&](const LstsqProgress& now) {
      return given.solve.monitor({now.iterations, now.gradient});
    };
  return options;
}

}  // namespace
}  // namespace headrace::c_api

using namespace headrace::c_api;

int headrace_eigs_typed(const headrace_matrix* k, const headrace_matrix* m, double* values, int64_t count,
                        int vectors_type, void* vectors, int64_t vectors_length,
                        const headrace_options* options, headrace_report** report) {
  return run_and_report(report, [&] {
    const headrace::Matrix& stiffness = open(k).matrix;
    const auto places = output_array(HEADRACE_FLOAT64, values, count, Memory::host, "values").as<double>();
    const headrace::MutableValueView columns =
        vectors_length == 0
            ? headrace::MutableValueView()
            : output_array(vectors_type, vectors, vectors_length, memory_of(stiffness.context()), "vectors");
    const headrace::EigsOptions own = eigs_options(
        or_defaults(options), static_cast<int>(std::min<int64_t>(count, std::numeric_limits<int>::max())));
    const headrace::EigsResult result =
        m != nullptr ? eigs(stiffness, open(m).matrix, columns, own) : eigs(stiffness, columns, own);
    std::ranges::fill(places, std::numeric_limits<double>::quiet_NaN());
    std::ranges::copy(result.values, places.begin());
    headrace_report kept = report_of(result);
    kept.numbers["is_count_proven"] = result.is_count_proven ? 1 : 0;
    kept.arrays = {{"residuals", result.residuals}, {"history", result.history}};
    return kept;
  });
}

int headrace_lstsq_typed(const headrace_matrix* a, int b_type, const void* b, int64_t b_length, int x_type,
                         void* x, int64_t x_length, const headrace_options* options,
                         headrace_report** report) {
  return run_and_report(report, [&] {
    const headrace::Matrix& matrix = open(a).matrix;
    const Memory memory = memory_of(matrix.context());
    const headrace::LstsqResult result =
        lstsq(matrix, input_array(b_type, b, b_length, memory, "b"),
              output_array(x_type, x, x_length, memory, "x"), lstsq_options(or_defaults(options)));
    headrace_report kept = report_of(result);
    kept.numbers.insert({{"error_estimate", result.error_estimate},
                         {"condition_estimate", result.condition_estimate},
                         {"is_rank_deficient", result.is_rank_deficient ? 1 : 0}});
    kept.arrays = {{"residual_norms", result.residual_norms},
                   {"gradient_norms", result.gradient_norms},
                   {"solution_norms", result.solution_norms}};
    return kept;
  });
}

void headrace_report_destroy(headrace_report* report) { destroy(report); }

int headrace_report_get_number(const headrace_report* report, const char* name, double* value) {
  return guarded(
      [&] { required(value, "the place for the value") = entry_of(open(report).numbers, "number", name); });
}

int headrace_report_get_text(const headrace_report* report, const char* name, const char** value) {
  return guarded([&] {
    required(value, "the place for the value") = entry_of(open(report).texts, "text", name).c_str();
  });
}

int headrace_report_get_array(const headrace_report* report, const char* name, const double** values,
                              int64_t* length) {
  return guarded([&] {
    const std::vector<double>& found = entry_of(open(report).arrays, "array", name);
    required(values, "the place for the values") = found.data();
    required(length, "the place for the length") = std::ssize(found);
  });
}
