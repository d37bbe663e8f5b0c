// Conjugate gradients on systems that suit them.
#include <numbers>

#include "headrace/device_vector.hpp"
#include "headrace/io.hpp"
#include "solve/solving.hpp"
#include "support/test_data.hpp"

namespace headrace::testing {
namespace {

class Cg : public Solving {};
RUN_ON_EACH_DEVICE(Cg);

TEST_P(Cg, TakesTheTextbooksIterationsInEveryLayout) {
  for (const HostCsr& a : {irregular_mesh(15), irregular_mesh(61), gallery_matrix("elasticity3d", 8)}) {
    const Vector b = random_vector(a.rows);
    for (const Preconditioner precond : {Preconditioner::none, Preconditioner::jacobi}) {
      const int expected = textbook_iterations(a, b, precond == Preconditioner::jacobi, 1e-8);
      for (const Layout layout : {Layout::csr, Layout::ellr_t, Layout::packed}) {
        const Solved solved = expect_solved(a, b, {.stop = StopRule::residual}, {layout, precond});
        EXPECT_NEAR(solved.iterations, expected, 2) << to_string(layout) << ", " << to_string(precond);
        EXPECT_NEAR(solved.relative_residual, relative_residual(a, b, solved.x), 1e-12);
        EXPECT_NEAR(solved.history.back(), solved.relative_residual, 1e-12);
      }
    }
  }
}

TEST_P(Cg, AnswersInTheUsersOrder) {
  for (const HostCsr& a : {shuffled(irregular_mesh(290)), graph_with_hubs(90'001)}) {
    const Vector b = random_vector(a.rows);
    const Solved first = expect_solved(a, b, {.rtol = 1e-3}, {Layout::packed});
    EXPECT_EQ(solve(a, b, {.rtol = 1e-3, .guess = first.x}, {Layout::packed}).iterations, 0);
    expect_solved(a, b, {.rtol = 1e-3}, {Layout::csr});
  }
}

TEST_P(Cg, RunsForMoreThanOneBatch) {
  constexpr int rows = 9000;
  std::vector<Triplet> triplets = {{0, 0, 2}};
  for (int i = 1; i < rows; ++i)
    triplets.insert(triplets.end(), {{i, i, 2.00001}, {i, i - 1, -1}, {i - 1, i, -1}});
  EXPECT_GT(
      expect_solved(from_triplets(rows, rows, triplets), random_vector(rows), {.rtol = 1e-4}).iterations,
      2048);
}

TEST_P(Cg, GivesTheSameBitsAtAnyThreadCount) {
  for (const HostCsr& a : {shuffled(irregular_mesh(280)), gallery_matrix("diffusion3d", 30)}) {
    const Vector b = random_vector(a.rows);
    for (const Layout layout : both_paths) {
      const Vector expected = solve(a, b, {.max_iterations = 12}, {layout}).x;
      for (const int threads : {1, 3}) {
        Vector x(a.rows);
        const Context other({.device = GetParam(), .threads = threads});
        Solver(Matrix(other, a.view(), {.layout = layout}), {.precond = Preconditioner::jacobi})
            .solve(b, x, {.max_iterations = 12});
        EXPECT_TRUE(x == expected) << to_string(layout) << " on " << threads;
      }
    }
  }
}

TEST_P(Cg, VectorsMayBeOnTheDeviceAndMayCoincide) {
  const HostCsr a = irregular_mesh(25);
  const Vector b = random_vector(a.rows);
  Solver solver(Matrix(context(), a.view()), {.precond = Preconditioner::jacobi});
  DeviceVector vector(context(), b);
  EXPECT_TRUE(solver.solve(vector, vector, {.rtol = 1e-4}).converged());
  const Result warm = solver.solve(b, vector, {.guess = vector});
  Vector x(a.rows);
  vector.copy_to(x);
  EXPECT_LE(relative_residual(a, b, x), 1e-8);
  EXPECT_LE(warm.history.front(), 1e-4);
  EXPECT_LT(warm.iterations, solver.solve(b, x).iterations);
}

TEST_P(Cg, StopsAtTheLimitWithTheLastIterate) {
  const HostCsr a = gallery_matrix("poisson2d", 50);
  const Vector b(a.rows, 1);
  const Vector exact = solve(a, b).x;
  for (const Layout layout : both_paths) {
    const Solved solved = solve(a, b, {.max_iterations = 37}, {layout});
    EXPECT_EQ(solved.status, Status::max_iterations);
    EXPECT_EQ(solved.iterations, 37);
    EXPECT_THAT(solved.message, HasSubstr("limit of 37 iterations"));
    EXPECT_NEAR(solved.relative_residual, relative_residual(a, b, solved.x), 1e-10);
    EXPECT_LT(relative_error(solved.x, exact), 0.1);
    EXPECT_EQ(solve(a, b, {.max_iterations = 0}, {layout}).x, Vector(a.rows, 0));
  }
}

TEST_P(Cg, StopsAtTheAbsoluteTolerance) {
  const HostCsr a = irregular_mesh(20);
  const Vector b(a.rows, 1000);
  const Solved solved = solve(a, b, {.rtol = 0, .atol = 2});
  EXPECT_TRUE(solved.converged());
  EXPECT_LE(relative_residual(a, b, solved.x), 1e-4);
  EXPECT_GT(solved.history.end()[-2], 1e-4);
}

TEST_P(Cg, AMonitorCanStopIt) {
  const HostCsr a = gallery_matrix("poisson2d", 60);
  std::vector<Progress> seen;
  const auto monitor = [&](const Progress& progress) {
    seen.push_back(progress);
    return seen.size() < 2;
  };
  const Solved solved = solve(a, random_vector(a.rows), {.monitor = monitor}, {Layout::packed});
  EXPECT_EQ(solved.status, Status::stopped);
  ASSERT_EQ(seen.size(), 2);
  EXPECT_EQ(seen[1].iterations, solved.iterations);
  EXPECT_NEAR(seen[1].relative_residual, solved.relative_residual, 1e-10);
}

TEST_P(Cg, EstimatesTheConditionNumber) {
  constexpr int side = 40;
  const double expected = std::pow(std::tan(std::numbers::pi / 2 / (side + 1)), -2);
  const Solved solved = solve(gallery_matrix("poisson2d", side), random_vector(side * side));
  EXPECT_NEAR(solved.condition_estimate.value_or(0), expected, 0.03 * expected);
  EXPECT_TRUE(solved.warnings.empty());
}

TEST_P(Cg, HoldsNoMoreThanCsrAndEightVectors) {
  for (const HostCsr& a : {gallery_matrix("diffusion3d", 60), graph_with_hubs(200'000)}) {
    std::size_t most = 0;
    const auto note_memory = [&](const Progress& /*progress*/) {
      most = context().memory_usage().bytes;
      return false;
    };
    solve(a, random_vector(a.rows), {.monitor = note_memory});
    EXPECT_GT(most, 0);
    EXPECT_LE(most, 12 * a.nonzeros() + (4 + 64) * a.rows);
    EXPECT_EQ(context().memory_usage().bytes, 0);
  }
}

TEST_P(Cg, SolvesThePublicMatrices) {
  SKIP_WITHOUT_TEST_DATA();
  for (const ManifestRow& row : read_manifest(test_data() / "matrices")) {
    if (!row.at("file").ends_with(".mtx.gz") || row.at("kind") != "spd") continue;
    SCOPED_TRACE(row.at("file"));
    const HostCsr a = read_matrix(test_data() / "matrices" / row.at("file"));
    const Vector b = reference_product(a, Vector(a.rows, 1));
    const Solved solved = solve(a, b, {.stop = StopRule::residual});
    if (row.at("file") == "nos7.mtx.gz") {
      // Its rounding floor is above the tolerance, though some orders of summation show less by luck.
      for (const Layout layout : {Layout::csr, Layout::ellr_t, Layout::packed}) {
        const Solved stalled = solve(a, b, to_residual, {layout});
        EXPECT_TRUE(solve(a, b, {}, {layout}).converged());
        EXPECT_EQ(stalled.status, Status::stagnated) << to_string(layout);
        EXPECT_THAT(stalled.message, ::testing::StartsWith("the residual is at the rounding floor"));
      }
      continue;
    }
    EXPECT_TRUE(solved.converged()) << solved.message;
    EXPECT_LE(relative_residual(a, b, solved.x), 1.01e-8);
    EXPECT_LE(solved.iterations, 1.25 * std::stoi(row.at("jacobi_cg_iterations")));
  }
}

}  // namespace
}  // namespace headrace::testing
