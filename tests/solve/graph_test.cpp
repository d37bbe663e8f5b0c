// What `auto` does for the Laplacians of random graphs.
#include "runtime/device.hpp"
#include "solve/solving.hpp"

namespace headrace::testing {
namespace {

class Graphs : public Solving {
 protected:
  // Large enough for the correction to pay on this device.
  HostCsr graph(double grounding) {
    const double bandwidth = device_of(context())->properties().peak_bandwidth.value_or(0);
    if (singular_.rows == 0) singular_ = random_graph(static_cast<int>(bandwidth / 14e6) + 5000, 0);
    HostCsr a = singular_;
    for (double& value : a.values) value += value > 0 ? grounding : 0;
    return a;
  }

  static bool is_corrected(const Result& result) {
    return result.precond == Preconditioner::jacobi && !result.precond_detail.empty();
  }

 private:
  HostCsr singular_;
};
RUN_ON_EACH_DEVICE(Graphs);

TEST_P(Graphs, ALightlyGroundedOneTakesFewerIterationsThanPlainJacobi) {
  const HostCsr a = graph(1e-4);
  const Vector b = random_vector(a.rows);
  const Solved plain = expect_solved(a, b);
  EXPECT_FALSE(is_corrected(plain));
  for (const double factor : {1.0, -1.0, 1e-200, 1e200}) {
    const Solved solved = expect_solved(scaled(a, factor), b, {}, defaults);
    EXPECT_TRUE(is_corrected(solved)) << factor;
    EXPECT_LT(solved.iterations, 0.75 * plain.iterations) << factor;
  }
}

TEST_P(Graphs, TheCorrectionFollowsNewValues) {
  const HostCsr a = graph(1e-4);
  const Vector b = reference_product(graph(0), random_vector(a.rows));
  Solver solver(Matrix(context(), a.view()));
  const std::int64_t first = expect_solved(solver, a, b, to_residual).iterations;
  for (const double grounding : {10.0, 1e-6, 0.0, 1e-2}) {
    const HostCsr changed = graph(grounding);
    solver.update_values(changed.values, Reuse::keep);
    const Solved solved = expect_solved(solver, changed, b, to_residual);
    EXPECT_EQ(is_corrected(solved), grounding > 0 && grounding < 1) << grounding;
    EXPECT_LE(solved.iterations, first + 2) << grounding;
  }
}

TEST_P(Graphs, RoundedEntriesDoNotPassForGrounding) {
  HostCsr a = graph(0);
  for (double& value : a.values) value = static_cast<float>(value);
  EXPECT_FALSE(is_corrected(expect_solved(a, reference_product(a, random_vector(a.rows)), {}, defaults)));
}

TEST_P(Graphs, ColumnsInStepHaveTheirOwnMeans) {
  const HostCsr a = graph(1e-4);
  Solver solver(Matrix(context(), a.view()));
  Vector b = random_vector(3 * a.rows);
  for (double& value : std::span(b).last(a.rows)) value += 0.01;
  const std::int64_t alone =
      expect_solved(solver, a, Vector(b.end() - a.rows, b.end()), to_residual).iterations;
  Vector x(b.size());
  for (const Result& result : solver.solve_many(3, b, x, to_residual))
    EXPECT_LE(result.iterations, alone + 2);
  EXPECT_LE(relative_residual(a, std::span(b).first(a.rows), std::span(x).first(a.rows)), 1e-8);
  EXPECT_LE(relative_residual(a, std::span(b).last(a.rows), std::span(x).last(a.rows)), 1e-8);
}

TEST_P(Graphs, ASingularOneMayHaveGroundedRowsBesideIt) {
  const HostCsr lone_nodes = plus_diagonal(from_triplets(300, 300, {}), Vector(300, 1e-4));
  for (const bool are_lone : {true, false}) {
    const HostCsr a = side_by_side({graph(0), are_lone ? lone_nodes : random_graph(300, 1e-2)});
    Vector b = reference_product(a, random_vector(a.rows));
    std::fill(b.end() - 300, b.end(), 1);
    EXPECT_EQ(is_corrected(expect_solved(a, b, {}, defaults)), !are_lone);
    b[0] += 1;
    EXPECT_THAT(solve(a, b, {}, defaults).message, HasSubstr("b is not consistent"));
  }
}

TEST_P(Graphs, AnIndefiniteOneIsLeftAsItIs) {
  const HostCsr a = graph(-1e-2);
  EXPECT_FALSE(is_corrected(expect_solved(a, random_vector(a.rows), {}, defaults)));
}

}  // namespace
}  // namespace headrace::testing
