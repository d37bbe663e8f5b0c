// Pipelined conjugate gradients, held to the classic form.
#include "headrace/io.hpp"
#include "solve/solving.hpp"
#include "support/test_data.hpp"

namespace headrace::testing {
namespace {

class Pipelined : public Solving {
 protected:
  void expect_as_classic(const HostCsr& a, Preconditioner precond, double rtol, double more = 1.05) const {
    const Vector b = reference_product(a, random_vector(a.rows));
    const auto iterations = [&](Method method) {
      return expect_solved(a, b, {.rtol = rtol, .stop = StopRule::both},
                           {.precond = precond, .method = method})
          .iterations;
    };
    EXPECT_LE(iterations(Method::pipelined_cg), more * iterations(Method::cg) + 2) << a.rows << " rows";
  }
};
RUN_ON_EACH_DEVICE(Pipelined);

TEST_P(Pipelined, ReachesClassicAccuracyInAsManyIterations) {
  for (const Preconditioner precond : {Preconditioner::none, Preconditioner::jacobi, Preconditioner::amg}) {
    SCOPED_TRACE(to_string(precond));
    for (const double rtol : {1e-8, 1e-14}) {
      expect_as_classic(gallery_matrix("poisson2d", 150), precond, rtol);
      expect_as_classic(scaled(irregular_mesh(60), -1e40), precond, rtol);
      expect_as_classic(gallery_matrix("elasticity3d", 8), precond, rtol);
    }
  }
}

TEST_P(Pipelined, SolvesIllConditionedStructures) {
  SKIP_WITHOUT_TEST_DATA();
  for (const char* file : {"1138_bus.mtx.gz", "bcsstk13.mtx.gz", "bcsstk14.mtx.gz"})
    expect_as_classic(read_matrix(test_data() / "matrices" / file), Preconditioner::jacobi, 1e-8, 1.5);
}

TEST_P(Pipelined, StopsAtTheLimitAndOnAnIndefiniteMatrix) {
  const HostCsr a = gallery_matrix("poisson2d", 100);
  const Vector b = random_vector(a.rows);
  const Choices pipelined = {.method = Method::pipelined_cg};
  // Past a replacement, so that x is in two pieces.
  const Solved limited = solve(a, b, {.max_iterations = 130}, pipelined);
  EXPECT_EQ(limited.status, Status::max_iterations);
  EXPECT_LT(relative_error(limited.x, solve(a, b, {.max_iterations = 130}).x), 1e-8);
  EXPECT_EQ(solve(plus_diagonal(a, Vector(a.rows, -1)), b, {}, pipelined).status, Status::breakdown);
}

}  // namespace
}  // namespace headrace::testing
