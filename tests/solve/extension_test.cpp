// What a caller may put in place of the library's own parts: operators and memory.
#include "headrace/device_vector.hpp"
#include "runtime/device.hpp"
#include "solve/solving.hpp"
#include "solve/wrapped_matrix.hpp"
#include "support/limited_allocator.hpp"

namespace headrace::testing {
namespace {

class Extensions : public Solving {};
RUN_ON_EACH_DEVICE(Extensions);

HostCsr inverse_diagonal(const HostCsr& a) {
  std::vector<Triplet> triplets = triplets_of(a);
  std::erase_if(triplets, [](const Triplet& t) { return t.row != t.column; });
  for (Triplet& t : triplets) t.value = 1 / t.value;
  return from_triplets(a.rows, a.columns, triplets);
}

TEST_P(Extensions, AnOperatorStandsInForTheMatrix) {
  const HostCsr a = irregular_mesh(21);
  const Vector b = random_vector(a.rows);
  Vector x(a.rows);
  const Result result =
      Solver(context(), std::make_shared<WrappedMatrix>(context(), a)).solve(b, x, to_residual);
  EXPECT_EQ(result.precond, Preconditioner::none);
  EXPECT_NEAR(result.iterations, textbook_iterations(a, b, false, 1e-8), 2);
  EXPECT_LE(relative_residual(a, b, x), 1e-8);
}

TEST_P(Extensions, AnOperatorMayBeUnsymmetricOrIndefinite) {
  const HostCsr flow = gallery_matrix("convection3d", 7);
  Solver by_gmres(context(), std::make_shared<WrappedMatrix>(context(), flow), {.method = Method::gmres});
  expect_solved(by_gmres, flow, random_vector(flow.rows));
  const HostCsr wave = plus_diagonal(gallery_matrix("poisson2d", 12), Vector(144, -0.9));
  Solver by_default(context(), std::make_shared<WrappedMatrix>(context(), wave));
  EXPECT_EQ(expect_solved(by_default, wave, random_vector(wave.rows)).method, Method::minres);
}

TEST_P(Extensions, AnOperatorStandsInForThePreconditioner) {
  // The second is reordered, which the operator must not notice.
  for (const HostCsr& a : {irregular_mesh(21), graph_with_hubs(90'000)}) {
    const Vector b = random_vector(a.rows);
    Vector x(a.rows);
    Solver solver(Matrix(context(), a.view(), {.layout = Layout::packed}),
                  {.custom_precond = std::make_shared<WrappedMatrix>(context(), inverse_diagonal(a))});
    const Result result = solver.solve(b, x);
    EXPECT_EQ(result.precond, Preconditioner::custom);
    EXPECT_NEAR(result.iterations, solve(a, b).iterations, 2);
    EXPECT_LE(relative_residual(a, b, x), 1e-8);
  }
}

TEST_P(Extensions, OperatorsThatDoNotFitAreRefused) {
  const Matrix matrix(context(), irregular_mesh(3).view());
  const auto small = std::make_shared<WrappedMatrix>(context(), irregular_mesh(2));
  EXPECT_THAT([&] { Solver(matrix, {.custom_precond = small}); },
              fails_with("has 4 rows, but the matrix has 9"));
  EXPECT_THAT([&] { Solver(matrix, {.precond = Preconditioner::custom}); },
              fails_with("needs custom_precond"));
  EXPECT_THAT([&] { Solver(context(), small, {.precond = Preconditioner::jacobi}); },
              fails_with("needs a Matrix"));
  EXPECT_THAT([&] { Solver(context(), nullptr); }, fails_with("needs an operator"));
}

class WrappedPreconditioner final : public Operator {
 public:
  WrappedPreconditioner(const Matrix& matrix, Preconditioner precond)
      : rows_(matrix.rows()), solver_(matrix, {.precond = precond}) {}
  std::int64_t rows() const override { return rows_; }
  void apply(std::span<const double> r, std::span<double> z) const override { solver_.precondition(r, z); }

 private:
  std::int64_t rows_;
  mutable Solver solver_;
};

TEST_P(Extensions, APreconditionerServesAnotherIteration) {
  for (const double scale : {1.0, -1e60}) {
    const HostCsr a = scaled(gallery_matrix("diffusion3d", 12), scale);
    const Vector b = random_vector(a.rows);
    const Matrix matrix(context(), a.view());
    for (const Preconditioner precond :
         {Preconditioner::jacobi, Preconditioner::amg, Preconditioner::cholesky}) {
      Solver outer(matrix, {.custom_precond = std::make_shared<WrappedPreconditioner>(matrix, precond)});
      EXPECT_NEAR(expect_solved(outer, a, b, to_residual).iterations,
                  expect_solved(a, b, to_residual, {.precond = precond}).iterations, 1);
      expect_solved(outer, a, b);
    }
  }
  Solver solver(Matrix(context(), from_rows({{2, 1}, {1, 4}}).view()), {.precond = Preconditioner::jacobi});
  Vector both = {1e-200, 0};
  solver.precondition(both, both);
  EXPECT_EQ(both, (Vector{0.5e-200, 0}));
  both = {0, 0};
  solver.precondition(both, both);
  EXPECT_EQ(both, (Vector{0, 0}));
  EXPECT_THAT([&] { solver.precondition(Vector(3), both); }, fails_with("r has the wrong length"));
}

TEST_P(Extensions, WithNoRoomForMultigridJacobiServes) {
  const auto allocator = std::make_shared<LimitedAllocator>(context());
  const Context limited({.device = GetParam(), .stream = context().stream(), .allocator = allocator});
  const HostCsr a = gallery_matrix("poisson2d", 200);
  const Vector b = random_vector(a.rows);
  const Matrix matrix(limited, a.view());
  const auto peak_with = [&](Preconditioner precond) {
    limited.reset_peak_memory();
    Solver solver(matrix, {.precond = precond});
    solve(solver, b, {.max_iterations = 1, .stop = StopRule::both});
    return limited.memory_usage().peak_bytes;
  };
  const std::size_t least = peak_with(Preconditioner::jacobi);
  const std::size_t most = peak_with(Preconditioner::amg);
  // The first has no room for the levels, and the second none for the vectors beside them.
  for (const std::size_t limit : {least + (most - least) / 10, least + (most - least) * 9 / 10}) {
    allocator->most_bytes = limit;
    Solver solver(matrix);
    const Solved solved = expect_solved(solver, a, b, {.rtol = 1e-6, .stop = StopRule::both});
    EXPECT_NE(solved.precond, Preconditioner::amg);
    EXPECT_THAT(solved.notes, ::testing::Contains(HasSubstr("no room")));
  }
  allocator->most_bytes = least;
  EXPECT_THAT([&] { Solver(matrix, {.precond = Preconditioner::amg}); },
              ::testing::ThrowsMessage<OutOfMemory>(HasSubstr("amg does not fit")));
}

}  // namespace
}  // namespace headrace::testing
