// New values in an old pattern, and several right-hand sides.
#include "headrace/device_vector.hpp"
#include "solve/solving.hpp"

namespace headrace::testing {
namespace {

class Repeats : public Solving {};
RUN_ON_EACH_DEVICE(Repeats);

TEST_P(Repeats, SolvesAThenTwiceAThenAPlusD) {
  for (const HostCsr& a :
       {gallery_matrix("poisson3d", 14), irregular_mesh(45), gallery_matrix("elasticity3d", 7)}) {
    const Vector b = random_vector(a.rows);
    Vector shift = random_vector(a.rows, 3);
    for (double& value : shift) value = 0.3 * (1 + value);
    const HostCsr shifted = plus_diagonal(a, shift);
    for (const Preconditioner precond :
         {Preconditioner::automatic, Preconditioner::amg, Preconditioner::cholesky}) {
      for (const Reuse reuse : {Reuse::automatic, Reuse::refresh, Reuse::keep, Reuse::rebuild}) {
        SCOPED_TRACE(::testing::Message() << to_string(precond) << ", " << static_cast<int>(reuse));
        Solver solver(Matrix(context(), a.view(), {.layout = Layout::packed}), {.precond = precond});
        const Solved first = expect_solved(solver, a, b);
        solver.update_values(scaled(a, 2).values, reuse);
        EXPECT_LE(expect_solved(solver, scaled(a, 2), b).iterations, first.iterations);
        solver.update_values(shifted.values, reuse);
        const Solved last = expect_solved(solver, shifted, b);
        if (precond == Preconditioner::automatic || reuse == Reuse::keep) continue;
        EXPECT_LE(last.iterations, first.iterations);
      }
    }
  }
}

TEST_P(Repeats, RefreshingTheSameValuesGivesTheSameBits) {
  const HostCsr a = gallery_matrix("elasticity3d", 8);
  const Vector b = random_vector(a.rows);
  const Vector points = solid_coordinates(a, 8);
  for (const Layout layout : both_paths) {
    Solver solver(Matrix(context(), a.view(), {.layout = layout}),
                  {.precond = Preconditioner::amg, .coordinates = points});
    const Vector expected = solve(solver, b).x;
    solver.update_values(scaled(a, -3).values);
    const DeviceVector values(context(), a.values);
    solver.update_values(values, Reuse::refresh);
    EXPECT_TRUE(solve(solver, b).x == expected);
  }
}

TEST_P(Repeats, ByDefaultOnlyARealChangeRefreshesTheLevels) {
  const HostCsr a = gallery_matrix("poisson2d", 90);
  const Vector b = random_vector(a.rows);
  const auto solve_after = [&](const HostCsr& next, Reuse reuse) {
    Solver solver(Matrix(context(), a.view()), {.precond = Preconditioner::amg});
    solver.update_values(next.values, reuse);
    return expect_solved(solver, next, b).x;
  };
  // The second shift is small for the diagonal, but not for the smallest eigenvalue.
  for (const auto& [next, expected] :
       {std::pair(scaled(plus_diagonal(a, Vector(a.rows, 1e-4)), 7), Reuse::keep),
        {plus_diagonal(a, Vector(a.rows, 0.05)), Reuse::refresh},
        {plus_diagonal(a, Vector(5, 3)), Reuse::refresh},
        {scaled(a, -1), Reuse::refresh}}) {
    EXPECT_TRUE(solve_after(next, Reuse::automatic) == solve_after(next, expected));
  }
}

TEST_P(Repeats, AHierarchyThatNoLongerSuitsIsRebuilt) {
  constexpr int side = 150;
  const auto layered = [](int weak_axis) {
    return plus_diagonal(
        neumann_grid(side, [&](int /*x*/, int /*y*/, int axis) { return axis == weak_axis ? 1e-4 : 1; }),
        Vector(side * side, 1e-6));
  };
  const Vector b = random_vector(side * side);
  for (const Reuse reuse : {Reuse::refresh, Reuse::keep}) {
    Solver solver(Matrix(context(), layered(0).view()), {.precond = Preconditioner::amg});
    expect_solved(solver, layered(0), b);
    solver.update_values(layered(1).values, reuse);
    const Solved solved = expect_solved(solver, layered(1), b);
    EXPECT_THAT(solved.notes, ::testing::ElementsAre(HasSubstr("no longer suited")));
    EXPECT_LT(solved.iterations, 80);
  }
}

TEST_P(Repeats, NewValuesMayCallForAnotherMethod) {
  const HostCsr definite = gallery_matrix("poisson3d", 9);
  const HostCsr flow = gallery_matrix("convection3d", 9);
  const Vector b = random_vector(flow.rows);
  Matrix matrix(context(), definite.view());
  Solver open(matrix, {.precond = Preconditioner::amg});
  Solver fixed(matrix, {.method = Method::cg});
  // Both solvers share the matrix, and follow it unasked.
  matrix.update_values(flow.values);
  const Solved followed = expect_solved(open, flow, b);
  EXPECT_EQ(followed.method, Method::bicgstab);
  EXPECT_GT(followed.seconds.solve, 0);
  for (int time = 0; time < 2; ++time) EXPECT_THAT([&] { solve(fixed, b); }, fails_with("not symmetric"));
  fixed.update_values(definite.values);
  expect_solved(fixed, definite, b);
  EXPECT_EQ(expect_solved(open, definite, b).method, Method::cg);
}

TEST_P(Repeats, AMatrixThatWasIndefiniteMayBecomeDefinite) {
  const HostCsr a = gallery_matrix("poisson2d", 20);
  const HostCsr wave = plus_diagonal(a, Vector(a.rows, -0.3));
  const Vector b = random_vector(a.rows);
  Solver solver(Matrix(context(), wave.view()));
  EXPECT_NE(expect_solved(solver, wave, b).method, Method::cg);
  solver.update_values(a.values);
  EXPECT_EQ(expect_solved(solver, a, b).method, Method::cg);
}

TEST_P(Repeats, AWarmStartSavesIterations) {
  const HostCsr a = irregular_mesh(50);
  const HostCsr next = plus_diagonal(a, Vector(a.rows, 1e-7));
  const Vector b = random_vector(a.rows);
  Solver solver(Matrix(context(), a.view()), {.precond = Preconditioner::amg});
  const Solved first = solve(solver, b);
  solver.update_values(next.values);
  EXPECT_LT(expect_solved(solver, next, b, {.guess = first.x}).iterations, 0.7 * first.iterations);
}

std::span<const double> column_of(const Vector& all, std::int64_t rows, int column) {
  return std::span(all).subspan(column * rows, rows);
}

TEST_P(Repeats, ColumnsSolvedTogetherMatchThoseSolvedAlone) {
  constexpr int columns = 11;
  for (const HostCsr& a :
       {gallery_matrix("diffusion3d", 11), irregular_mesh(31), gallery_matrix("elasticity3d", 6),
        with_node_blocks(irregular_mesh(17), 2), graph_with_hubs(1500), gallery_matrix("convection3d", 7)}) {
    // Of very different sizes, and one of them zero.
    Vector b = random_vector(columns * a.rows);
    for (std::size_t i = 0; i < b.size(); ++i)
      b[i] *= i / a.rows == 2 ? 0 : std::pow(1e20, static_cast<int>(i / a.rows) - 5);
    for (const Choices choices : {Choices{Layout::packed, Preconditioner::amg},
                                  {Layout::csr, Preconditioner::amg},
                                  {Layout::packed}}) {
      Solver solver(Matrix(context(), a.view(), {.layout = choices.layout}), {.precond = choices.precond});
      Vector x(b.size());
      const std::vector<Result> results = solver.solve_many(columns, b, x);
      ASSERT_EQ(results.size(), columns);
      for (int c = 0; c < columns; ++c) {
        const std::span<const double> own = column_of(b, a.rows, c);
        EXPECT_TRUE(results[c].converged()) << results[c].message;
        EXPECT_EQ(std::ssize(results[c].history), results[c].iterations + 1);
        if (c % 4 == 2) {
          // With a guess, a lone column is checked as one of many is.
          const Vector zero(a.rows, 0);
          EXPECT_NEAR(results[c].iterations,
                      solve(solver, {own.begin(), own.end()}, {.guess = zero}).iterations, 1);
        }
        if (c != 2) {
          EXPECT_LE(relative_residual(a, own, column_of(x, a.rows, c)), 1.01e-8);
        }
      }
    }
  }
}

TEST_P(Repeats, ColumnsTakeGuessesLimitsAndAMonitor) {
  const HostCsr a = irregular_mesh(40);
  Solver solver(Matrix(context(), a.view()), {.precond = Preconditioner::amg});
  const Vector b = random_vector(10 * a.rows);
  Vector x(b.size());
  for (const Result& result : solver.solve_many(10, b, x, {.max_iterations = 3})) {
    EXPECT_EQ(result.status, Status::max_iterations);
    EXPECT_EQ(result.iterations, 3);
  }
  int calls = 0;
  const auto stop = [&](const Progress& /*progress*/) { return ++calls < 1; };
  for (const Result& result : solver.solve_many(10, b, x, {.monitor = stop}))
    EXPECT_EQ(result.status, Status::stopped);
  EXPECT_EQ(calls, 1);

  solver.solve_many(10, b, x);
  std::fill_n(x.begin() + a.rows, a.rows, 0);
  const std::vector<Result> warm = solver.solve_many(10, b, x, {.guess = x});
  for (int c = 0; c < 10; ++c) EXPECT_EQ(warm[c].iterations > 0, c == 1) << c;
  const Vector first(x.begin(), x.begin() + a.rows);
  const std::vector<Result> shared = solver.solve_many(10, b, x, {.guess = first});
  for (int c = 0; c < 10; ++c) EXPECT_EQ(shared[c].iterations > 0, c != 0) << c;

  EXPECT_THAT(solver.solve_many(0, {}, {}), ::testing::IsEmpty());
  EXPECT_THAT([&] { solver.solve_many(9, b, x); }, fails_with("16000 values for 9 columns of 1600 rows"));
}

}  // namespace
}  // namespace headrace::testing
