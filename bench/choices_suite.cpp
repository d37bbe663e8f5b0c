// The choice that `auto` makes, against each that a user could force.
#include <limits>

#include "device_problem.hpp"
#include "measure.hpp"
#include "suites.hpp"
#include "table.hpp"

namespace headrace::bench {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();

struct ChosenRun {
  // Infinite unless it converged.
  double seconds = endless;
  Result last;

  double total() const { return seconds; }
};

// The problem's b, so many times over.
class Contest {
 public:
  Contest(const Context& context, const Problem& problem, int columns)
      : context_(context),
        problem_(problem),
        on_(context, problem),
        columns_(columns),
        b_(on_.device, on_.b.size() * columns),
        x_(on_.device, b_.size()) {
    for (int column = 0; column < columns; ++column)
      on_.device.copy(b_.data() + column * on_.b.size(), on_.b.data(), on_.b.bytes());
  }

  ChosenRun best_run(const SolverOptions& options, double most_seconds) const {
    ChosenRun first = run(options, most_seconds);
    // A long run needs no other to be steady.
    if (std::min(first.seconds, most_seconds) > 0.7) return first;
    return std::min(first, run(options, most_seconds),
                    [](const auto& a, const auto& b) { return a.seconds < b.seconds; });
  }

 private:
  ChosenRun run(SolverOptions options, double most_seconds) const {
    Stopwatch stopwatch;
    double seconds = 0;
    const auto goes_on = [&](const auto& /*progress*/) {
      return (seconds += stopwatch.lap()) < most_seconds;
    };
    options.factor_monitor = goes_on;
    const auto count = static_cast<std::size_t>(on_.rows) * columns_;
    std::vector<Result> results;
    try {
      Solver solver(Matrix(context_, on_.view()), options);
      results = solver.solve_many(columns_, {b_.data(), count, on_.type}, {x_.data(), count, on_.type},
                                  {.monitor = goes_on});
    } catch (const Error&) {
      return {};
    }
    context_.synchronize();
    seconds += stopwatch.lap();
    if (!std::ranges::all_of(results, &Result::converged)) return {};
    // Rounding may hold the residual of a right x above the tolerance.
    check_solution(problem_, to_host(on_.device, x_.data() + x_.size() - on_.b.size(), on_.b.size()),
                   std::max(1.001 * tolerance, 10 * results.back().relative_residual), "Headrace");
    return {seconds, results.back()};
  }

  const Context& context_;
  const Problem& problem_;
  DeviceProblem on_;
  int columns_;
  Buffer<double> b_;
  Buffer<double> x_;
};

}  // namespace

void compare_choices(const Context& context, std::span<const Problem> problems, int columns) {
  using enum Preconditioner;
  const SolverOptions forced[] = {{.precond = jacobi},
                                  {.precond = amg},
                                  {.precond = ilu},
                                  {.precond = block},
                                  {.method = Method::direct}};
  const Table table(
      fmt::format("A first solve for {} right-hand sides, ms; the others are stopped at auto's time",
                  columns),
      {"matrix", "auto", "by", "moves", "jacobi", "amg", "ilu", "block", "direct",
       "auto over (1.5 times the best + 5 ms)"});
  for (const Problem& problem : problems) {
    const Contest contest(context, problem, columns);
    const ChosenRun own = contest.best_run({}, endless);
    if (own.seconds == endless) {
      table.row({problem.name, "fails"});
      continue;
    }
    std::vector<std::string> cells = {
        problem.name, in_ms(own.seconds),
        fmt::format("{} ({})", to_string(own.last.precond), own.last.iterations),
        std::to_string(own.last.notes.size())};
    double best = own.seconds;
    for (const SolverOptions& options : forced) {
      const double seconds = contest.best_run(options, own.seconds).seconds;
      cells.push_back(seconds < endless ? in_ms(seconds) : "");
      best = std::min(best, seconds);
    }
    cells.push_back(fmt::format("{:.2f}", own.seconds / (1.5 * best + 5e-3)));
    table.row(cells);
  }
}

}  // namespace headrace::bench
