#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/stopwatch.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "io/dense_layouts.hpp"
#include "io/scalar.hpp"
#include "job.hpp"
#include "report/traffic.hpp"
#include "start.hpp"

namespace headrace::cli {

ExitStatus run_multiply(const CommonArguments& common, const MultiplyArguments& arguments) {
  Job job(common, {arguments.matrix, arguments.x});
  job.check_output(arguments.output, {arguments.matrix, arguments.x});
  const HostCsr a = job.read_matrix(arguments.matrix, Triangle::refuse);
  const HostDense x = job.read_vectors(arguments.x, "x", a.columns, "columns");
  const bool is_complex = a.is_complex || x.is_complex;
  if (is_complex) check_output_path(arguments.output, true);

  // Conversion costs about as much as ten products.
  const Context& context = job.context(csr_bytes(a) * (10 + x.columns));
  const Matrix matrix =
      blaming(arguments.matrix, [&] { return Matrix(context, a.view(), arguments.matrix_options); });
  HostDense y = io::allocate_dense(a.rows, x.columns, is_complex);
  Stopwatch stopwatch;
  for (std::int64_t column = 0; column < x.columns; ++column)
    matrix.multiply(x.view().subspan(column * x.rows, x.rows), y.view().subspan(column * y.rows, y.rows));
  const double seconds = stopwatch.lap();
  const double bytes =
      (static_cast<double>(matrix.stored_bytes()) + 8.0 * (y.length() + x.length())) * x.columns;
  Traffic traffic = {bytes, seconds, ceilings_of(context).bandwidth};
  drop_exceeded_ceiling(traffic, bytes / static_cast<double>(x.columns), context);

  const auto overflow = std::ranges::find_if_not(y.values, [](double value) { return std::isfinite(value); });
  if (overflow != y.values.end()) {
    throw InputError(
        fmt::format("row {} of the product overflows double precision; rescale the matrix or x",
                    (overflow - y.values.begin()) / doubles_per_number(is_complex) % y.rows + 1));
  }
  job.write_vectors(arguments.output, y);

  if (common.json) {
    print_json(with_start({{"rows", a.rows},
                           {"columns", a.columns},
                           {"nonzeros", a.nonzeros()},
                           {"vectors", x.columns},
                           {"complex", is_complex},
                           {"layout", to_string(matrix.layout())},
                           {"layout_detail", matrix.layout_detail()},
                           {"device", context.device_id()},
                           {"device_name", context.device_name()},
                           {"traffic", traffic_json(traffic)},
                           {"seconds",
                            {{"read", job.read_seconds()},
                             {"upload", matrix.upload_seconds()},
                             {"setup", matrix.setup_seconds()},
                             {"multiply", seconds}}}}));
  } else if (arguments.output != "-") {
    print_result(
        summary_line("matrix", format_shape(a.rows, a.columns, a.nonzeros(), a.is_complex)) +
        summary_line("layout", describe_layout(matrix)) + summary_line("device", describe_device(context)) +
        summary_line("time",
                     fmt::format("read {}, upload {}, set-up {}, multiply {}",
                                 format_seconds(job.read_seconds()), format_seconds(matrix.upload_seconds()),
                                 format_seconds(matrix.setup_seconds()), format_seconds(seconds))) +
        summary_line("traffic", traffic_text(traffic) +
                                    (context.is_gpu() ? "; the time includes x and y on the bus" : "")));
  }
  return success;
}

}  // namespace headrace::cli
