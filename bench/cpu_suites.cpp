#include <stdexcept>

#include "eigen_peer.hpp"
#include "measure.hpp"
#include "suites.hpp"
#include "table.hpp"

namespace headrace::bench {
namespace {

struct HostSolve {
  Result result;
  std::vector<double> x;

  double total() const { return result.seconds.setup + result.seconds.solve; }
  double iteration() const { return result.seconds.solve / result.iterations; }
};

HostSolve solve_on(const Context& context, const Problem& problem, std::optional<std::int64_t> iterations,
                   int runs) {
  return fastest_of(runs, [&] {
    HostSolve run = {.x = std::vector<double>(problem.b.size())};
    Solver solver(Matrix(context, problem.matrix.view()), {.precond = Preconditioner::jacobi});
    run.result = solver.solve(problem.b, run.x,
                              {.rtol = tolerance, .max_iterations = iterations, .stop = StopRule::both});
    if (!iterations) check_solution(problem, run.x, 1.001 * tolerance, "Headrace");
    return run;
  });
}

}  // namespace

void compare_with_eigen(std::span<const Problem> problems) {
  const Context cpu({.device = "cpu"});
  Table table(fmt::format("Jacobi CG on {} threads, ms", cpu.threads()),
              {"system", "Eigen (iterations)", "set-up + solve (iterations)", "speed-up"});
  for (const Problem& problem : problems) {
    std::vector<double> x(problem.b.size());
    // A large solve takes Eigen a minute, which needs no second run to be steady.
    const int runs = problem.matrix.nonzeros() > 10'000'000 ? 1 : 3;
    const EigenSolve theirs = fastest_of(runs, [&] { return solve_with_eigen(problem, tolerance, x); });
    check_solution(problem, x, peer_tolerance, "Eigen");
    const HostSolve own = solve_on(cpu, problem, std::nullopt, runs);
    const Timings& seconds = own.result.seconds;
    table.row({problem.name, fmt::format("{} ({})", in_ms(theirs.seconds), theirs.iterations),
               fmt::format("{} + {} ({})", in_ms(seconds.setup), in_ms(seconds.solve), own.result.iterations),
               table.speed_up(theirs.seconds / own.total())});
  }
  table.print_mean();
}

void compare_devices(const Context& gpu, std::span<const Problem> problems) {
  constexpr int iterations = 30;
  const Context one_core({.device = "cpu", .threads = 1});
  const Context all_cores({.device = "cpu"});
  const std::string& all = all_cores.device_name();
  Table table("An iteration on each device, ms",
              {"system", "1 thread", all, "GPU", "GPU over 1 thread", "GPU over " + all});
  for (const Problem& problem : problems) {
    const HostSolve on_one = solve_on(one_core, problem, iterations, 1);
    const HostSolve on_all = solve_on(all_cores, problem, iterations, 2);
    const HostSolve on_gpu = solve_on(gpu, problem, iterations, 2);
    if (on_one.x != on_all.x)
      throw std::runtime_error("the thread count changed the result on " + problem.name);
    check_agreement(on_all.x, on_gpu.x, "the CPU and the GPU on " + problem.name);
    table.row({problem.name, in_ms(on_one.iteration()), in_ms(on_all.iteration()),
               fmt::format("{:.3f}", on_gpu.iteration() * 1e3),
               table.speed_up(on_one.iteration() / on_gpu.iteration()),
               as_ratio(on_all.iteration() / on_gpu.iteration())});
  }
  table.print_mean();
}

}  // namespace headrace::bench
