// Each kind of factors against a dense reference, and what the options refuse.
#include "direct/matrices.hpp"
#include "solve/wrapped_matrix.hpp"
#include "support/limited_allocator.hpp"

namespace headrace::testing {
namespace {

class Factors : public Solving {
 protected:
  // That no refinement is needed shows that the factors themselves are right.
  Result expect_exact(const HostCsr& a, Preconditioner kind) const {
    Solver solver(Matrix(context(), a.view()), by_factors);
    EXPECT_EQ(expect_factored(solver, a, {.stop = StopRule::residual, .transpose = true}).iterations, 0);
    const Result result = expect_factored(solver, a, {.stop = StopRule::residual});
    EXPECT_EQ(result.iterations, 0);
    EXPECT_EQ(result.method, Method::direct);
    EXPECT_EQ(result.precond, kind);
    if (a.rows > 250) return result;
    const LogDeterminant found = solver.log_determinant();
    const LogDeterminant expected = dense_determinant(a);
    EXPECT_LT(std::abs(found.sign - expected.sign), 1e-8);
    EXPECT_NEAR(found.log_magnitude, expected.log_magnitude, 1e-8);
    return result;
  }
};
RUN_ON_EACH_DEVICE(Factors);

TEST_P(Factors, OfDefiniteMatricesOfEitherSign) {
  for (const HostCsr& a :
       {chain(1), chain(7), irregular_mesh(11), gallery_matrix("elasticity3d", 7), graph_with_hubs(900)}) {
    SCOPED_TRACE(a.rows);
    EXPECT_EQ(expect_exact(a, Preconditioner::cholesky).inertia, Inertia{a.rows});
    EXPECT_EQ(expect_exact(scaled(a, -1e-30), Preconditioner::cholesky).inertia, (Inertia{0, a.rows}));
  }
  EXPECT_EQ(expect_exact(hermitian_of(irregular_mesh(11)), Preconditioner::cholesky).inertia, Inertia{121});
}

TEST_P(Factors, OfIndefiniteMatricesShowTheInertia) {
  for (int seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    const int side = 2 + seed * seed / 4;
    const int half = side * side / 2;
    const HostCsr saddle = shuffled(saddle_point(irregular_mesh(side), half, seed));
    const HostCsr pairs = shuffled(off_diagonal(scattered(half, 2 + seed % 3, 2.5, seed)));
    EXPECT_EQ(expect_exact(saddle, Preconditioner::ldlt).inertia, (Inertia{side * side, half}));
    EXPECT_EQ(expect_exact(hermitian_of(saddle), Preconditioner::ldlt).inertia, (Inertia{side * side, half}));
    EXPECT_EQ(expect_exact(pairs, Preconditioner::ldlt).inertia, (Inertia{half, half}));
    EXPECT_EQ(expect_exact(hermitian_of(pairs, 3), Preconditioner::ldlt).inertia, (Inertia{half, half}));
    EXPECT_FALSE(expect_exact(turned_symmetrically(pairs), Preconditioner::ldlt).inertia);
  }
}

// Its eigenvalues are 4 sin^2 of each of two angles, added.
TEST_P(Factors, CountTheEigenvaluesBelowAShiftThatLeavesTheDiagonalPositive) {
  const int side = 30;
  const HostCsr grid = gallery_matrix("poisson2d", side);
  const double unit = grid.values[0] / 4;
  const auto wave = [&](int k) {
    return 4 * std::pow(std::sin((k + 1) * std::numbers::pi / (2 * side + 2)), 2);
  };
  for (const double shift : {0.03, 1.1, 3.9}) {
    std::int64_t below = 0;
    for (int k = 0; k < side * side; ++k) below += wave(k / side) + wave(k % side) < shift ? 1 : 0;
    EXPECT_EQ(
        expect_exact(plus_diagonal(grid, Vector(grid.rows, -shift * unit)), Preconditioner::ldlt).inertia,
        (Inertia{grid.rows - below, below}));
  }
}

TEST_P(Factors, OfUnsymmetricMatricesWhereverTheirLargeEntriesAre) {
  for (int seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    const HostCsr a = scattered(3 + 4 * seed * seed, 1 + seed % 5, seed % 2 == 0 ? 2.5 : 0.4, seed);
    EXPECT_FALSE(expect_exact(a, Preconditioner::lu).inertia);
    expect_exact(with_shuffled_rows(a, seed), Preconditioner::lu);
    expect_exact(with_turned_rows(with_shuffled_rows(a, seed), 3), Preconditioner::lu);
    expect_exact(with_turned_rows(saddle_point(irregular_mesh(2 + seed), 1 + seed * seed / 2, seed), 3),
                 Preconditioner::lu);
  }
  expect_exact(gallery_matrix("convection3d", 16), Preconditioner::lu);
}

TEST_P(Factors, DoNotDependOnTheUnitsOfRowsOrColumns) {
  HostCsr a = gallery_matrix("convection3d", 8);
  const Vector exponents = random_vector(2 * a.rows);
  Vector x = random_vector(a.rows);
  for (int row = 0; row < a.rows; ++row) {
    x[row] *= std::pow(1e12, -exponents[a.rows + row]);
    for (auto k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k)
      a.values[k] *= std::pow(1e40, exponents[row]) * std::pow(1e12, exponents[a.rows + a.column_indices[k]]);
  }
  EXPECT_LT(relative_error(expect_solved(a, reference_product(a, x), {},
                                         {.precond = Preconditioner::automatic, .method = Method::direct})
                               .x,
                           x),
            1e-10);
}

TEST_P(Factors, CountBothTrianglesOnlyForLu) {
  const HostCsr a = from_rows({{4, 1, 1}, {1, 4, 1}, {1, 1, 4}});
  for (const auto& [kind, entries] :
       {std::pair(Preconditioner::cholesky, 6), {Preconditioner::ldlt, 6}, {Preconditioner::lu, 9}}) {
    const Solved solved = expect_solved(a, {1, 2, 3}, {}, {.precond = kind, .method = Method::direct});
    EXPECT_EQ(solved.factor_entries, entries);
    EXPECT_EQ(solved.precond, kind);
  }
  EXPECT_FALSE(expect_solved(a, {1, 2, 3}).factor_entries);
}

TEST_P(Factors, TurnToLuWhereASmallAsymmetryMatters) {
  const HostCsr a = from_rows({{1, 1 + 2e-7}, {1, 1 + 1e-7}});
  const Solved solved = expect_solved(a, reference_product(a, Vector{1, -1}), {},
                                      {.precond = Preconditioner::automatic, .method = Method::direct});
  EXPECT_EQ(solved.precond, Preconditioner::lu);
  EXPECT_LT(relative_error(solved.x, Vector{1, -1}), 1e-7);
}

TEST_P(Factors, RefuseWhatTheyCannotDo) {
  const Matrix unsymmetric(context(), gallery_matrix("convection3d", 3).view());
  EXPECT_THAT([&] { Solver(unsymmetric, {.precond = Preconditioner::ldlt}); },
              fails_with("ldlt needs a symmetric matrix"));
  EXPECT_THAT([&] { Solver(unsymmetric, {.method = Method::direct, .precond = Preconditioner::amg}); },
              fails_with("needs exact factors"));
  const auto map = std::make_shared<WrappedMatrix>(context(), gallery_matrix("convection3d", 3));
  EXPECT_THAT([&] { Solver(context(), map, by_factors); }, fails_with("the method direct needs a Matrix"));
  Solver by_operator(context(), map, {.method = Method::gmres});
  EXPECT_THAT([&] { by_operator.log_determinant(); }, fails_with("needs a Matrix"));
  EXPECT_THAT([&] { solve(by_operator, Vector(27, 1), {.transpose = true}); }, fails_with("needs a Matrix"));
  Solver with_own(unsymmetric, {.custom_precond = map});
  EXPECT_THAT([&] { solve(with_own, Vector(27, 1), {.transpose = true}); }, fails_with("has no transpose"));
}

TEST_P(Factors, ReportTheirProgressAndStopWhenTold) {
  const HostCsr a = gallery_matrix("poisson3d", 26);
  std::vector<double> shares;
  double last_share = 1;
  const auto monitor = [&](double share) { return shares.emplace_back(share) <= last_share; };
  Solver solver(Matrix(context(), a.view()), {.method = Method::direct, .factor_monitor = monitor});
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_GT(shares.back(), 0.5);

  last_share = 0;
  EXPECT_THROW(solver.update_values(a.values), Stopped);
  last_share = 1;
  expect_factored(solver, a);
}

TEST_P(Factors, OfALargeMatrixLeaveTheGpuOnlyForLackOfRoom) {
  if (!context().is_gpu()) GTEST_SKIP() << "it needs a GPU";
  const auto allocator = std::make_shared<LimitedAllocator>(context());
  const Context limited({.device = GetParam(), .stream = context().stream(), .allocator = allocator});
  const HostCsr a = gallery_matrix("poisson3d", 70);
  const Matrix matrix(limited, a.view());
  const auto detail = [&] {
    Solver solver(matrix, by_factors);
    return expect_factored(solver, a).precond_detail;
  };
  EXPECT_THAT(detail(), ::testing::EndsWith(" entries"));
  const std::size_t needed = limited.memory_usage().peak_bytes;
  allocator->most_bytes = needed * 3 / 4;
  EXPECT_THAT(detail(), ::testing::EndsWith(" entries in single precision"));
  allocator->most_bytes = needed / 4;
  EXPECT_THAT(detail(), ::testing::EndsWith(" entries, on the host"));
}

TEST(FactorsInLittleMemory, TakeSinglePrecisionOrNameWhatTheyNeed) {
  const Context lender({.device = "cpu"});
  const auto allocator = std::make_shared<LimitedAllocator>(lender);
  const Context limited({.device = "cpu", .threads = 1, .allocator = allocator});
  const HostCsr real = scattered(1500, 5, 4);
  for (const HostCsr& a : {real, with_turned_rows(real, 1)}) {
    allocator->most_bytes = SIZE_MAX;
    const Matrix matrix(limited, a.view());
    const std::size_t held = limited.memory_usage().bytes;
    limited.reset_peak_memory();
    const LogDeterminant determinant = Solver(matrix, by_factors).log_determinant();
    const std::size_t needed = limited.memory_usage().peak_bytes - held;
    EXPECT_GT(determinant.log_magnitude, 0);

    allocator->most_bytes = held + needed * 3 / 4;
    Solver solver(matrix, by_factors);
    EXPECT_THAT(expect_factored(solver, a, {.rtol = 1e-13}, 1e-13).precond_detail,
                HasSubstr("single precision"));
    EXPECT_THAT([&] { solver.log_determinant(); }, fails_with<OutOfMemory>("the factors need"));
    allocator->most_bytes = limited.memory_usage().bytes + needed / 3;
    EXPECT_THAT([&] { Solver(matrix, by_factors); }, fails_with<OutOfMemory>("the factors need"));
  }
}

}  // namespace
}  // namespace headrace::testing
