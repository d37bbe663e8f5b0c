// The parts of a result by name.
#include <limits>

#include <fmt/format.h>

#include "c_api/handles.hpp"
#include "headrace/error.hpp"

namespace headrace::c_api {
namespace {

const KeptResult& kept_result(const headrace_solver* solver, int64_t column) {
  const std::vector<KeptResult>& results = open(solver).results;
  if (results.empty())
    throw InputError("the solver has no result: its last solve was refused, or there was none");
  if (column < 0 || column >= std::ssize(results))
    throw InputError(fmt::format("no such right-hand side: the last solve had {}", results.size()));
  return results[column];
}

double number_of(const Result& result, std::string_view name) {
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  const auto eigenvalues = [&](std::int64_t Inertia::* sign) {
    return result.inertia ? static_cast<double>(*result.inertia.*sign) : unknown;
  };
  return look_up<double>(
      "the name of a result's number", name,
      {{"iterations", static_cast<double>(result.iterations)},
       {"relative_residual", result.relative_residual},
       {"scaled_residual", result.scaled_residual},
       {"error_estimate", result.error_estimate},
       {"condition_estimate", result.condition_estimate.value_or(unknown)},
       {"factor_entries", result.factor_entries ? static_cast<double>(*result.factor_entries) : unknown},
       {"inertia_positive", eigenvalues(&Inertia::positive)},
       {"inertia_negative", eigenvalues(&Inertia::negative)},
       {"inertia_zero", eigenvalues(&Inertia::zero)},
       {"upload_seconds", result.seconds.upload},
       {"setup_seconds", result.seconds.setup},
       {"solve_seconds", result.seconds.solve},
       {"download_seconds", result.seconds.download}});
}

// Each views a whole string or literal, so a null follows it.
std::string_view text_of(const KeptResult& kept, std::string_view name) {
  const Result& result = kept.result;
  return look_up<std::string_view>("the name of a result's text", name,
                                   {{"status", to_string(result.status)},
                                    {"message", result.message},
                                    {"warnings", kept.warnings},
                                    {"reason", result.reason},
                                    {"notes", kept.notes},
                                    {"method", to_string(result.method)},
                                    {"precond", to_string(result.precond)},
                                    {"precond_detail", result.precond_detail}});
}

}  // namespace
}  // namespace headrace::c_api

using namespace headrace::c_api;

int headrace_solver_get_number(const headrace_solver* solver, int64_t column, const char* name,
                               double* value) {
  return guarded([&] {
    required(value, "the place for the value") =
        number_of(kept_result(solver, column).result, text(name, "the name"));
  });
}

int headrace_solver_get_text(const headrace_solver* solver, int64_t column, const char* name,
                             const char** value) {
  return guarded([&] {
    required(value, "the place for the value") =
        text_of(kept_result(solver, column), text(name, "the name")).data();
  });
}

int headrace_solver_get_array(const headrace_solver* solver, int64_t column, const char* name,
                              const double** values, int64_t* length) {
  return guarded([&] {
    const auto found =
        look_up<std::span<const double>>("the name of a result's array", text(name, "the name"),
                                         {{"history", kept_result(solver, column).result.history}});
    required(values, "the place for the values") = found.data();
    required(length, "the place for the length") = std::ssize(found);
  });
}
