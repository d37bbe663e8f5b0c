// Time to solution with no options, on any device.
#include <limits>
#include <stdexcept>

#include "device_problem.hpp"
#include "measure.hpp"
#include "suites.hpp"
#include "table.hpp"

namespace headrace::bench {
namespace {

constexpr int runs = 3;

struct Timed {
  Result result;
  std::size_t setup_bytes = 0;

  double total() const { return result.seconds.setup + result.seconds.solve; }
  std::string cell() const {
    return fmt::format("{} + {} ({})", in_ms(result.seconds.setup), in_ms(result.seconds.solve),
                       result.iterations);
  }
};

Timed solve_checked(Solver& solver, const Problem& problem, const DeviceProblem& on,
                    StopRule stop = StopRule::accurate) {
  Timed run = {solver.solve(on.b_span(), on.x_span(), {.rtol = tolerance, .stop = stop})};
  if (run.result.converged()) check_solution(problem, on.take_x(), 1.001 * tolerance, "Headrace");
  return run;
}

Timed converged(Timed run, const Problem& problem) {
  if (!run.result.converged()) throw std::runtime_error(problem.name + ": " + run.result.message);
  return run;
}

// From CSR arrays on the device, with nothing kept from an earlier run but the memory pool.
Timed solve_from_nothing(const Context& context, const Problem& problem, const DeviceProblem& on,
                         Preconditioner precond, StopRule stop = StopRule::accurate) {
  const std::size_t before = context.memory_usage().bytes;
  context.reset_peak_memory();
  Solver solver(Matrix(context, on.view()), {.precond = precond});
  const std::size_t peak = context.memory_usage().peak_bytes;
  return {solve_checked(solver, problem, on, stop).result, peak - before};
}

// The first update of a solver that was built for values up to 10% larger, entry by entry.
Timed solve_after_update(const Context& context, const Problem& problem, const DeviceProblem& on,
                         const DeviceVector& earlier, Reuse reuse) {
  CsrView view = on.view();
  view.values = earlier;
  Solver solver{Matrix(context, view)};
  solver.solve(on.b_span(), on.x_span(), {.rtol = tolerance});
  solver.update_values(on.view().values, reuse);
  return converged(solve_checked(solver, problem, on), problem);
}

// Stiffens each negative coupling between like unknowns by up to 10%, as a spring would, which keeps a matrix
// definite.
std::vector<double> stiffened(const Problem& problem) {
  const HostCsr& a = problem.matrix;
  const std::vector<double> shares = random_vector(a.rows, 7);
  std::vector<double> values(a.values.begin(), a.values.end());
  for (std::int64_t row = 0; row < a.rows; ++row) {
    double added = 0;
    std::int64_t diagonal = 0;
    for (auto k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      if (a.column_indices[k] == row) diagonal = k;
      if ((a.column_indices[k] - row) % problem.unknowns_per_node() != 0) continue;
      const double more = 0.1 * (shares[row] * shares[a.column_indices[k]]) * std::min(a.values[k], 0.0);
      values[k] += more;
      added -= more;
    }
    values[diagonal] += added;
  }
  return values;
}

struct ManyTimed {
  double seconds = 0;
  double total() const { return seconds; }
};

ManyTimed solve_columns(const Context& context, const Problem& problem, const DeviceProblem& on,
                        int columns) {
  const std::size_t rows = problem.b.size();
  const std::vector<double> b = random_vector(columns * problem.matrix.rows, 1);
  const DeviceVector device_b(context, b);
  DeviceVector device_x(context, b.size());
  Solver solver{Matrix(context, on.view())};
  const ManyTimed best = fastest_of(runs, [&] {
    ManyTimed run;
    for (const Result& result : solver.solve_many(columns, device_b, device_x, {.rtol = tolerance}))
      run.seconds += result.seconds.solve;
    return run;
  });
  std::vector<double> x(b.size());
  device_x.copy_to(x);
  for (int c = 0; c < columns; ++c)
    check_solution(problem, std::span(x).subspan(c * rows, rows), 1.001 * tolerance, "Headrace",
                   std::span(b).subspan(c * rows, rows));
  return best;
}

}  // namespace

void time_defaults(const Context& context, std::span<const Problem> problems) {
  const Table table("To 1e-8 with no options, ms",
                    {"system", "set-up + solve (iterations)", "total", "with --stop both",
                     "cost of the check", "by", "peak memory over CSR", "with amg forced"});
  for (const Problem& problem : problems) {
    const DeviceProblem on(context, problem);
    const auto best_with = [&](Preconditioner precond, StopRule stop = StopRule::accurate) {
      return converged(
          fastest_of(runs, [&] { return solve_from_nothing(context, problem, on, precond, stop); }), problem);
    };
    const Timed own = best_with(Preconditioner::automatic);
    const Timed unchecked = best_with(Preconditioner::automatic, StopRule::both);
    const Result& result = own.result;
    table.row({problem.name, own.cell(), in_ms(own.total()), in_ms(unchecked.total()),
               fmt::format("{:.0f}%", 100 * (own.total() / unchecked.total() - 1)),
               fmt::format("{}, {}", to_string(result.method), to_string(result.precond)),
               fmt::format("{:.2f}", own.setup_bytes / problem.csr_bytes()),
               result.precond == Preconditioner::amg && result.notes.empty()
                   ? ""
                   : best_with(Preconditioner::amg).cell()});
  }
}

void time_repeats(const Context& context, std::span<const Problem> problems) {
  const Table table("Repeated solves, ms; in bold, the set-up's share of the first",
                    {"system", "first", "after new values", "with refresh forced"});
  for (const Problem& problem : problems) {
    const DeviceProblem on(context, problem);
    const DeviceVector earlier(context, stiffened(problem));
    const Timed first =
        fastest_of(runs, [&] { return solve_from_nothing(context, problem, on, Preconditioner::automatic); });
    const auto updated = [&](Reuse reuse) {
      const Timed run =
          fastest_of(runs, [&] { return solve_after_update(context, problem, on, earlier, reuse); });
      return fmt::format("{}, **{:.2f}**", run.cell(), run.result.seconds.setup / first.result.seconds.setup);
    };

    table.row({problem.name, first.cell(), updated(Reuse::automatic), updated(Reuse::refresh)});
  }
}

void time_columns(const Context& context, std::span<const Problem> problems) {
  Table table("Solve times for random right-hand sides, ms", {"system", "one", "2", "4", "8", "8 over one"});
  for (const Problem& problem : problems) {
    const DeviceProblem on(context, problem);
    std::vector<std::string> cells = {problem.name};
    std::vector<double> seconds;
    for (const int columns : {1, 2, 4, 8})
      cells.push_back(in_ms(seconds.emplace_back(solve_columns(context, problem, on, columns).seconds)));
    cells.push_back(table.speed_up(seconds.back() / seconds.front()));
    table.row(cells);
  }
  table.print_mean();
}

}  // namespace headrace::bench
