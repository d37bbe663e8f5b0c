#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "io/triangle.hpp"
#include "job.hpp"
#include "start.hpp"

namespace headrace::cli {
namespace {

using Side = std::optional<std::string_view>;

double mean_row(const MatrixSummary& summary) {
  return summary.rows > 0 ? static_cast<double>(summary.nonzeros) / summary.rows : 0;
}

Json summary_json(const MatrixSummary& summary, Side triangle) {
  const auto per_nonzero = [&](std::optional<std::int64_t> bytes) {
    return bytes && summary.nonzeros > 0 ? Json(static_cast<double>(*bytes) / summary.nonzeros) : Json();
  };
  return {{"rows", summary.rows},
          {"columns", summary.columns},
          {"nonzeros", summary.nonzeros},
          {"complex", summary.is_complex},
          {"sum", summary.sum},
          {"imaginary_sum", summary.imaginary_sum},
          {"frobenius_norm", summary.frobenius_norm},
          {"symmetric", summary.symmetric},
          {"hermitian", summary.hermitian},
          {"triangle", triangle ? Json(*triangle) : Json()},
          {"finite", summary.finite},
          {"row_lengths",
           {{"min", summary.shortest_row}, {"mean", mean_row(summary)}, {"max", summary.longest_row}}},
          {"bandwidth", summary.bandwidth},
          {"bytes_per_nonzero",
           {{"csr", per_nonzero(summary.csr_bytes)},
            {"ellr-t", per_nonzero(summary.ellr_t_bytes)},
            {"packed", per_nonzero(summary.packed_bytes)}}}};
}

std::string summary_text(const MatrixSummary& summary, Side triangle) {
  const auto size = [&](std::optional<std::int64_t> bytes) -> std::string {
    if (!bytes) return "refused: too much padding";
    if (summary.nonzeros == 0) return format_bytes(*bytes);
    return fmt::format("{}, {:.2f} bytes a non-zero", format_bytes(*bytes),
                       static_cast<double>(*bytes) / summary.nonzeros);
  };
  const std::string sum = fmt::format("{:.15g}", summary.sum) +
                          (summary.is_complex ? fmt::format("{:+.15g}i", summary.imaginary_sum) : "");
  return summary_line("matrix",
                      format_shape(summary.rows, summary.columns, summary.nonzeros, summary.is_complex)) +
         summary_line("symmetric",
                      summary.symmetric ? "yes"
                      : triangle ? fmt::format("no: it has only its {} triangle; see --triangle", *triangle)
                                 : "no") +
         (summary.is_complex ? summary_line("hermitian", summary.hermitian ? "yes" : "no") : "") +
         summary_line("values", summary.finite ? fmt::format("sum {}, Frobenius norm {:.15g}", sum,
                                                             summary.frobenius_norm)
                                               : "some are NaN or infinite") +
         summary_line("rows", fmt::format("{} to {} entries, mean {:.1f}", format_count(summary.shortest_row),
                                          format_count(summary.longest_row), mean_row(summary))) +
         summary_line("bandwidth", format_count(summary.bandwidth)) +
         summary_line("csr", size(summary.csr_bytes)) + summary_line("ellr-t", size(summary.ellr_t_bytes)) +
         summary_line("packed", size(summary.packed_bytes));
}

}  // namespace

ExitStatus run_info(const CommonArguments& common, const InfoArguments& arguments) {
  Job job(common, {arguments.matrix});
  const HostCsr a = job.read_matrix(arguments.matrix, Triangle::as_declared);
  const Side triangle = io::only_triangle(a);
  // About ten passes over the matrix.
  const MatrixSummary summary = summarize(job.context(10 * csr_bytes(a)), a.view());
  if (common.json) {
    print_json(with_start(summary_json(summary, triangle)));
  } else {
    print_result(summary_text(summary, triangle));
  }
  return success;
}

}  // namespace headrace::cli
