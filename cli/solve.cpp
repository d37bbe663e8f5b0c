#include <algorithm>
#include <cmath>
#include <random>

#include <fmt/format.h>

#include "commands.hpp"
#include "console.hpp"
#include "job.hpp"
#include "solve_report.hpp"

namespace headrace::cli {
namespace {

struct Inputs {
  HostCsr a;
  HostDense b;
  std::optional<HostDense> guess;
  // Point by point.
  std::vector<double> coordinates;
  int dimensions = 3;
  // x*, where b was made from it.
  std::optional<HostArray<double>> known_solution;
};

// The standard fixes this generator's output, so x* is the same everywhere.
HostArray<double> fixed_random_vector(std::int64_t size) {
  std::mt19937_64 random;  // NOLINT(bugprone-random-generator-seed): it must repeat
  HostArray<double> vector(size);
  for (double& value : vector) value = static_cast<double>(random() >> 11) * 0x1p-53;
  return vector;
}

void read_coordinates(Job& job, const std::string& path, Inputs& inputs) {
  const HostDense points = job.read_table(path);
  if (points.rows == 0 || points.columns < 1 || points.columns > 3) {
    throw InputError(
        fmt::format("{}: the coordinates have {} rows and {} columns; give a row for each node, with its x, "
                    "y and z and nothing else",
                    name_of(path), points.rows, points.columns));
  }
  inputs.dimensions = static_cast<int>(points.columns);
  for (std::int64_t point = 0; point < points.rows; ++point) {
    for (int axis = 0; axis < inputs.dimensions; ++axis)
      inputs.coordinates.push_back(points.column(axis)[point]);
  }
}

Inputs read_inputs(Job& job, const CommonArguments& common, const SolveArguments& arguments) {
  Inputs inputs = {.a = job.read_matrix(arguments.matrix)};
  const HostCsr& a = inputs.a;
  if (arguments.b) {
    inputs.b = job.read_vectors(*arguments.b, "b", a.rows, "rows");
  } else {
    // Always on the CPU and in CSR, so that every device and layout is given the same b.
    const Context cpu({.device = "cpu", .threads = common.threads});
    const HostArray<double>& solution = inputs.known_solution.emplace(fixed_random_vector(a.columns));
    inputs.b = {a.rows, 1, HostArray<double>(a.rows)};
    blaming(arguments.matrix,
            [&] { Matrix(cpu, a.view(), {.layout = Layout::csr}).multiply(solution, inputs.b.values); });
    if (!std::ranges::all_of(inputs.b.values, [](double value) { return std::isfinite(value); })) {
      throw InputError(name_of(arguments.matrix) +
                       ": the default b = A x* overflows double precision; give -b");
    }
  }
  if (arguments.guess) {
    const HostDense& guess = inputs.guess.emplace(job.read_vectors(*arguments.guess, "x0", a.rows, "rows"));
    if (guess.columns != 1 && guess.columns != inputs.b.columns) {
      throw InputError(fmt::format("{}: x0 has {} columns, but b has {}", name_of(*arguments.guess),
                                   guess.columns, inputs.b.columns));
    }
  }
  if (arguments.coordinates) read_coordinates(job, *arguments.coordinates, inputs);
  return inputs;
}

// A mesh of n points takes Jacobi's CG of the order of sqrt(n) iterations, each a pass over the matrix and
// eleven over a vector. Multigrid takes as long as a fixed number of them.
double expected_traffic(const Inputs& inputs, const SolveArguments& arguments) {
  constexpr double multigrid_passes = 200;
  const Preconditioner precond = arguments.solver_options.precond;
  const bool is_diagonal = precond == Preconditioner::none || precond == Preconditioner::jacobi;
  const double passes =
      std::min<double>({std::sqrt(inputs.a.rows), is_diagonal ? inputs.a.rows : multigrid_passes,
                        static_cast<double>(arguments.solve_options.max_iterations.value_or(inputs.a.rows))});
  return (12.0 * inputs.a.nonzeros() + 88.0 * inputs.a.rows) * passes * inputs.b.columns * arguments.repeat;
}

SolveReport solve_from_nothing(const Context& context, const Inputs& inputs, const SolveArguments& arguments,
                               bool is_quiet, HostDense& x) {
  SolveReport report = {Matrix(context, inputs.a.view(), arguments.matrix_options)};
  SolverOptions solver_options = arguments.solver_options;
  solver_options.coordinates = inputs.coordinates;
  solver_options.dimensions = inputs.dimensions;
  Solver solver(report.matrix, solver_options);

  SolveOptions options = arguments.solve_options;
  if (inputs.guess) options.guess = inputs.guess->values;
  ProgressBar bar("solving", is_quiet);
  options.monitor = [&](const Progress& progress) {
    const double digits =
        std::log(progress.relative_residual) / std::log(std::clamp(options.rtol, 1e-16, 0.5));
    bar.update(std::clamp(digits, 0.0, 1.0),
               fmt::format("iteration {}, residual {:.1e}", progress.iterations, progress.relative_residual));
    return true;
  };
  report.results = solver.solve_many(inputs.b.columns, inputs.b.values, x.values, options);

  // Each result counts the matrix's upload and the set-up.
  report.seconds.upload = report.matrix.upload_seconds();
  for (const Result& result : report.results) {
    report.seconds.upload += result.seconds.upload - report.matrix.upload_seconds();
    report.seconds.setup = result.seconds.setup;
    report.seconds.solve += result.seconds.solve;
    report.seconds.download += result.seconds.download;
  }
  return report;
}

double total(const Timings& seconds) { return seconds.upload + seconds.setup + seconds.solve; }

double relative_error(std::span<const double> x, std::span<const double> expected) {
  long double error = 0;
  long double size = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double difference = x[i] - expected[i];
    error += difference * difference;
    size += expected[i] * expected[i];
  }
  return size > 0 ? static_cast<double>(std::sqrt(error / size)) : 0;
}

}  // namespace

ExitStatus run_solve(const CommonArguments& common, const SolveArguments& arguments) {
  Job job(common, {arguments.matrix, arguments.b, arguments.guess, arguments.coordinates});
  if (arguments.output)
    job.check_output(*arguments.output, {arguments.matrix, arguments.b, arguments.coordinates});
  const Inputs inputs = read_inputs(job, common, arguments);
  const Context& context = job.context(expected_traffic(inputs, arguments));

  HostDense x = {inputs.b.rows, inputs.b.columns, HostArray<double>(inputs.b.values.size())};
  const auto run_once = [&] {
    return blaming(arguments.matrix,
                   [&] { return solve_from_nothing(context, inputs, arguments, common.quiet, x); });
  };
  // Every run gives the same bits, so only the times of the earlier ones are kept, and not their memory.
  std::vector<Timings> runs;
  for (int run = 1; run < arguments.repeat; ++run) runs.push_back(run_once().seconds);
  SolveReport report = run_once();
  runs.push_back(report.seconds);
  report.seconds = std::ranges::min(runs, {}, total);
  report.read_seconds = job.read_seconds();
  if (inputs.known_solution) report.solution_error = relative_error(x.values, *inputs.known_solution);

  if (arguments.output) job.write_vectors(*arguments.output, x);
  print_report(report, common, arguments.output == "-");
  return report.worst().converged() ? success : answer_is_no;
}

}  // namespace headrace::cli
