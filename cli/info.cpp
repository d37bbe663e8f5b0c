#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "job.hpp"

namespace headrace::cli {
namespace {

double mean_row(const MatrixSummary& summary) {
  return summary.rows > 0 ? static_cast<double>(summary.nonzeros) / summary.rows : 0;
}

Json summary_json(const MatrixSummary& summary) {
  const auto per_nonzero = [&](std::optional<std::int64_t> bytes) {
    return bytes && summary.nonzeros > 0 ? Json(static_cast<double>(*bytes) / summary.nonzeros) : Json();
  };
  return {{"rows", summary.rows},
          {"columns", summary.columns},
          {"nonzeros", summary.nonzeros},
          {"sum", summary.sum},
          {"frobenius_norm", summary.frobenius_norm},
          {"symmetric", summary.symmetric},
          {"finite", summary.finite},
          {"row_lengths",
           {{"min", summary.shortest_row}, {"mean", mean_row(summary)}, {"max", summary.longest_row}}},
          {"bandwidth", summary.bandwidth},
          {"bytes_per_nonzero",
           {{"csr", per_nonzero(summary.csr_bytes)},
            {"ellr-t", per_nonzero(summary.ellr_t_bytes)},
            {"packed", per_nonzero(summary.packed_bytes)}}}};
}

std::string summary_text(const MatrixSummary& summary) {
  const auto size = [&](std::optional<std::int64_t> bytes) -> std::string {
    if (!bytes) return "refused: too much padding";
    if (summary.nonzeros == 0) return format_bytes(*bytes);
    return fmt::format("{}, {:.2f} bytes a non-zero", format_bytes(*bytes),
                       static_cast<double>(*bytes) / summary.nonzeros);
  };
  return summary_line("matrix", format_shape(summary.rows, summary.columns, summary.nonzeros)) +
         summary_line("symmetric", summary.symmetric ? "yes" : "no") +
         summary_line("values", summary.finite ? fmt::format("sum {:.15g}, Frobenius norm {:.15g}",
                                                             summary.sum, summary.frobenius_norm)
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
  const HostCsr a = job.read_matrix(arguments.matrix);
  // About ten passes over the matrix.
  const MatrixSummary summary = summarize(job.context(120.0 * a.nonzeros()), a.view());
  if (common.json) {
    print_json(summary_json(summary));
  } else {
    print_result(summary_text(summary));
  }
  return success;
}

}  // namespace headrace::cli
