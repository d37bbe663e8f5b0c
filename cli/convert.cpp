#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/stopwatch.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "io/output.hpp"
#include "job.hpp"
#include "start.hpp"

namespace headrace::cli {
namespace {

struct Converted {
  Json figures;
  std::string summary;
};

Converted convert_matrix(Job& job, const ConvertArguments& arguments) {
  io::check_matrix_path(arguments.output);
  const HostCsr a = job.read_matrix(arguments.input, Triangle::as_declared);
  write_matrix(arguments.output, a, {.threads = job.threads()});
  return {{{"rows", a.rows}, {"columns", a.columns}, {"nonzeros", a.nonzeros()}, {"complex", a.is_complex}},
          summary_line("matrix", format_shape(a.rows, a.columns, a.nonzeros(), a.is_complex))};
}

Converted convert_vectors(Job& job, const ConvertArguments& arguments) {
  check_output_path(arguments.output);
  const HostDense vectors = job.read_table(arguments.input);
  job.write_vectors(arguments.output, vectors);
  return {{{"rows", vectors.rows}, {"columns", vectors.columns}, {"complex", vectors.is_complex}},
          summary_line("vectors",
                       fmt::format("{} x {}{}", format_count(vectors.rows), format_count(vectors.columns),
                                   vectors.is_complex ? ", complex" : ""))};
}

}  // namespace

ExitStatus run_convert(const CommonArguments& common, const ConvertArguments& arguments) {
  Job job(common, {arguments.input});
  const bool is_output_taken = arguments.output == "-";
  if (is_output_taken && common.json) throw InputError("--json takes standard output, so make OUT a file");
  refuse_overwriting(arguments.output, {arguments.input});

  Stopwatch stopwatch;
  Converted converted = arguments.vectors ? convert_vectors(job, arguments) : convert_matrix(job, arguments);
  const double write_seconds = stopwatch.lap() - job.read_seconds();

  if (common.json) {
    converted.figures["seconds"] = {{"read", job.read_seconds()}, {"write", write_seconds}};
    print_json(with_start(converted.figures));
  } else if (!is_output_taken) {
    print_result(converted.summary +
                 summary_line("time", fmt::format("read {}, write {}", format_seconds(job.read_seconds()),
                                                  format_seconds(write_seconds))));
  }
  return success;
}

}  // namespace headrace::cli
