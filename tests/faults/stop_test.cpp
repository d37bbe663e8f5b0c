// A set-up is stopped at each of the places where it asks. It then leaves nothing behind, and can be
// repeated.
#include "base/stop_check.hpp"
#include "faults/jobs.hpp"
#include "headrace/headrace.hpp"
#include "support/allocations.hpp"
#include "support/devices.hpp"
#include "support/matrices.hpp"

namespace headrace::testing {
namespace {

// Stops `work` ever later, until it ends by itself. Returns how often it was stopped.
int stop_ever_later(const std::function<void()>& work, const std::function<void()>& after_stop) {
  int stops = 0;
  for (std::int64_t asks = 0; !::testing::Test::HasFailure(); ++stops) {
    SCOPED_TRACE(asks);
    std::int64_t left = asks;
    try {
      const StopCheck check([&] { return left-- != 0; });
      work();
      EXPECT_GE(left, 0) << "the stop was ignored";
      break;
    } catch (const Stopped&) {
      after_stop();
    }
    asks += 1 + (is_set("HEADRACE_TEST_HUGE") ? 0 : asks / 3);
  }
  return stops;
}

class StoppedAnywhere : public OnEachDevice {};
RUN_ON_EACH_DEVICE(StoppedAnywhere);

TEST_P(StoppedAnywhere, AJobLeavesNoLeak) {
  const ContextOptions options = {.device = GetParam(), .threads = 2};
  int stops = 0;
  for (const Job& job : all_jobs()) {
    SCOPED_TRACE(job.name);
    ASSERT_TRUE(job.run(options));
    std::optional<std::int64_t> blocks;
    stops += stop_ever_later([&] { EXPECT_TRUE(job.run(options)); },
                             [&] {
                               const std::int64_t now = allocations::live_blocks();
                               EXPECT_EQ(now, blocks.value_or(now));
                               blocks = now;
                             });
  }
  EXPECT_GT(stops, 100);
}

// New values start the set-up again, and the solves may go on with it.
void expect_solver_survives(const Context& context, const HostCsr& a, const SolverOptions& options,
                            Reuse reuse) {
  const HostCsr changed = plus_diagonal(scaled(a, 2), Vector(a.rows, 0.001));
  const Vector b = random_vector(a.rows);
  Vector x(a.rows);
  std::optional<Solver> solver;
  const auto start_anew = [&] { solver.emplace(Matrix(context, a.view()), options); };
  start_anew();
  const int stops = stop_ever_later(
      [&] {
        solver->update_values(changed.values, reuse);
        solver->solve(b, x);
        solver->solve(b, x, {.transpose = true});
      },
      [&] {
        const Result result = solver->solve(b, x);
        EXPECT_TRUE(result.converged()) << result.message;
        EXPECT_LE(relative_residual(changed, b, x), 1.01e-8);
        start_anew();
      });
  EXPECT_GT(stops, 3);
}

TEST_P(StoppedAnywhere, ASolverGoesOnWithItsNewValues) {
  const HostCsr mesh = irregular_mesh(25);
  const HostCsr flow = gallery_matrix("convection3d", 6);
  for (const std::string& device : {GetParam(), GetParam() + ":0,0"}) {
    const Context where({.device = device, .threads = 2});
    for (const Reuse reuse : {Reuse::refresh, Reuse::rebuild}) {
      SCOPED_TRACE(device + (reuse == Reuse::refresh ? ", refreshed" : ", rebuilt"));
      expect_solver_survives(where, mesh, {.precond = Preconditioner::amg}, reuse);
      expect_solver_survives(where, gallery_matrix("elasticity3d", 5), {.precond = Preconditioner::amg},
                             reuse);
      expect_solver_survives(where, mesh, {.method = Method::direct}, reuse);
      expect_solver_survives(where, flow, {.method = Method::direct}, reuse);
      expect_solver_survives(where, flow, {.precond = Preconditioner::ilu}, reuse);
      expect_solver_survives(where, random_graph(2500, 1e-3), {}, reuse);
    }
    EXPECT_EQ(where.memory_usage().bytes, 0);
  }
}

}  // namespace
}  // namespace headrace::testing
