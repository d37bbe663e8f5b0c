// Matrices that have broken other direct solvers.
#include "direct/matrices.hpp"
#include "headrace/io.hpp"
#include "support/test_data.hpp"

namespace headrace::testing {
namespace {

using ::testing::Contains;

class HardCases : public Solving {
 protected:
  Solved solve_directly(const HostCsr& a, const Vector& b) const {
    return solve(a, b, {}, {.precond = Preconditioner::automatic, .method = Method::direct});
  }

  Solved expect_x(const HostCsr& a, double most_error = 1e-6) const {
    const Vector x = random_vector(a.rows);
    Solved solved = solve_directly(a, reference_product(a, x));
    EXPECT_TRUE(solved.converged()) << solved.message;
    EXPECT_LT(relative_error(solved.x, x), most_error);
    return solved;
  }

  // A consistent b is solved, and a random one is not.
  void expect_singular(const HostCsr& a) const {
    const Vector b = reference_product(a, random_vector(a.rows));
    const Solved solved = solve_directly(a, b);
    EXPECT_TRUE(solved.converged()) << solved.message;
    EXPECT_LT(relative_residual(a, b, solved.x), 1e-8);
    EXPECT_LT(std::ranges::max(solved.x), 1e7);
    EXPECT_THAT(solved.warnings, Contains(HasSubstr("Its row")));

    const Solved failed = solve_directly(a, random_vector(a.rows, 2));
    EXPECT_FALSE(failed.converged());
    EXPECT_THAT(failed.message, ::testing::AllOf(HasSubstr("singular"), HasSubstr("row")));
    const LogDeterminant determinant = Solver(Matrix(context(), a.view()), by_factors).log_determinant();
    EXPECT_EQ(determinant.sign, 0.0);
    EXPECT_EQ(determinant.log_magnitude, -HUGE_VAL);
  }
};
RUN_ON_EACH_DEVICE(HardCases);

TEST_P(HardCases, AnInteriorPointMatrix) {
  const int unknowns = 6000;
  const int constraints = 2500;
  const Vector exponents = random_vector(unknowns);
  std::vector<Triplet> diagonal(unknowns);
  for (int i = 0; i < unknowns; ++i) diagonal[i] = {i, i, std::pow(1e8, exponents[i])};
  const HostCsr a = saddle_point(from_triplets(unknowns, unknowns, diagonal), constraints);
  const Solved solved = solve_directly(a, random_vector(a.rows, 2));
  EXPECT_TRUE(solved.converged()) << solved.message;
  EXPECT_EQ(solved.inertia, (Inertia{unknowns, constraints}));
}

TEST_P(HardCases, ConstraintsWithNextToNothingOnTheirDiagonal) {
  const HostCsr soft = scaled(gallery_matrix("poisson2d", 33), 1e-8);
  const auto unknowns = static_cast<int>(soft.rows);
  std::vector<Triplet> entries = triplets_of(soft);
  int row = unknowns;
  for (int i = 0; i + 1 < unknowns; i += 5, ++row)
    entries.insert(entries.end(),
                   {{row, i, 1}, {i, row, 1}, {row, i + 1, -2}, {i + 1, row, -2}, {row, row, -1e-20}});
  const Solved solved = solve_directly(from_triplets(row, row, entries), random_vector(row));
  EXPECT_TRUE(solved.converged()) << solved.message;
  EXPECT_EQ(solved.inertia, (Inertia{unknowns, row - unknowns}));
}

TEST_P(HardCases, OneDenseRowAndColumn) {
  const HostCsr grid = neumann_grid(200);
  const auto n = static_cast<int>(grid.rows);
  std::vector<Triplet> entries = triplets_of(grid);
  for (int i = 0; i < n; ++i) entries.insert(entries.end(), {{n, i, 1}, {i, n, 1}});
  const Solved solved = expect_x(from_triplets(n + 1, n + 1, entries));
  EXPECT_EQ(solved.inertia, (Inertia{n, 1}));
  EXPECT_LT(solved.factor_entries, 40 * n);
}

TEST_P(HardCases, AMillionSeparateBlocks) {
  const int pairs = 500'000;
  HostCsr a = {.rows = 3 * pairs, .columns = 3 * pairs};
  for (int row = 0; row < a.rows; ++row) {
    a.column_indices.push_back(row % 3 == 0 ? row : row % 3 == 1 ? row + 1 : row - 1);
    a.values.push_back(1 + row / 3 % 5);
    a.row_offsets.push_back(row + 1);
  }
  const Solved solved = expect_x(a, 1e-14);
  EXPECT_EQ(solved.inertia, (Inertia{2 * pairs, pairs}));
  EXPECT_EQ(solved.factor_entries, 4 * pairs);
}

TEST_P(HardCases, AChainOfAMillionRows) {
  const HostCsr a = chain(1'000'000);
  Solver solver(Matrix(context(), a.view()), by_factors);
  Vector b(a.rows);
  b.front() = b.back() = 1;
  const Solved solved = expect_solved(solver, a, b);
  EXPECT_LT(relative_error(solved.x, Vector(a.rows, 1)), 1e-6);
  EXPECT_LT(solved.factor_entries, 8 * a.rows);
  EXPECT_NEAR(solver.log_determinant().log_magnitude, std::log(a.rows + 1), 1e-3);
}

TEST_P(HardCases, ARandomMatrixThatFillsIn) {
  EXPECT_GT(expect_x(scattered(8000, 3, 1)).factor_entries, 2'000'000);
}

TEST_P(HardCases, ExplicitZeros) {
  // On the diagonal, and on one side of it alone.
  std::vector<Triplet> entries = triplets_of(saddle_point(irregular_mesh(20), 100));
  for (int row = 0; row < 500; ++row)
    entries.insert(entries.end(), {{row, row, 0}, {row, (7 * row + 3) % 500, 0}});
  EXPECT_EQ(expect_x(from_triplets(500, 500, entries)).inertia, (Inertia{400, 100}));
}

TEST_P(HardCases, StructurallySingularMatrices) {
  for (int seed = 1; seed <= 6; ++seed) {
    SCOPED_TRACE(seed);
    // Three rows have their entries in two columns.
    std::vector<Triplet> entries = triplets_of(scattered(10 * seed * seed, 2, 3, seed));
    std::erase_if(entries, [](const Triplet& entry) { return entry.row < 3; });
    for (int i = 0; i < 6; ++i) entries.push_back({i / 2, 4 + i % 2, 1 + std::sin(i * i + seed)});
    const HostCsr a = from_triplets(10 * seed * seed, 10 * seed * seed, entries);
    expect_singular(a);
    expect_singular(transposed(a));
  }
  expect_singular(from_rows({{0, 1, 0}, {0, 2, 3}, {0, 0, 1}}));
  // Two constraints on one unknown.
  expect_singular(from_rows({{2, 1, 1, 3}, {1, 2, 0, 0}, {1, 0, 0, 0}, {3, 0, 0, 0}}));
}

TEST_P(HardCases, RedundantConstraints) {
  const HostCsr a = saddle_point(irregular_mesh(20), 100);
  std::vector<Triplet> entries = triplets_of(a);
  for (const Triplet& entry : triplets_of(a)) {
    if (entry.row >= 490)
      entries.insert(entries.end(), {{entry.row + 10, entry.column, entry.value / 3},
                                     {entry.column, entry.row + 10, entry.value / 3}});
  }
  const HostCsr redundant = from_triplets(510, 510, entries);
  expect_singular(redundant);
  EXPECT_FALSE(solve_directly(redundant, Vector(510)).inertia);
}

TEST_P(HardCases, EmptyRowsCountAsZeroEigenvalues) {
  const HostCsr a = side_by_side({saddle_point(irregular_mesh(5), 4), from_triplets(3, 3, {})});
  const Solved solved = solve_directly(a, reference_product(a, random_vector(a.rows)));
  EXPECT_TRUE(solved.converged()) << solved.message;
  EXPECT_EQ(solved.inertia, (Inertia{25, 4, 3}));
}

TEST_P(HardCases, MatricesFromPractice) {
  SKIP_WITHOUT_TEST_DATA();
  const std::filesystem::path folder = test_data() / "hard-matrices";
  for (const ManifestRow& row : read_manifest(folder)) {
    SCOPED_TRACE(row.at("file"));
    const HostCsr a = read_matrix(folder / row.at("file"), {.allow_complex = true});
    Solver solver(Matrix(context(), a.view()), by_factors);
    expect_factored(solver, a);
  }
}

// Each block's graph is an expander, so its factor is nearly dense.
TEST_P(HardCases, FactorsOfMoreThanTwoToThe31Entries) {
  if (!is_set("HEADRACE_TEST_HUGE")) GTEST_SKIP() << "HEADRACE_TEST_HUGE is not 1";
  const HostCsr a = side_by_side(std::vector(250, scattered(4000, 12, 5)));
  EXPECT_GT(expect_x(a).factor_entries, std::int64_t{1} << 31);
}

}  // namespace
}  // namespace headrace::testing
