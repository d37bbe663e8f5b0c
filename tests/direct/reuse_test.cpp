// One analysis for new values, and one set of factors for many solves.
#include "direct/matrices.hpp"

namespace headrace::testing {
namespace {

class Reusing : public Solving {
 protected:
  // The monitor is told of each analysis's start, as a share of zero.
  Solver counting_solver(const HostCsr& a, SolverOptions options) {
    options.factor_monitor = [this](double share) {
      analyses += share == 0 ? 1 : 0;
      return true;
    };
    return Solver(Matrix(context(), a.view()), options);
  }

 public:
  int analyses = 0;
};
RUN_ON_EACH_DEVICE(Reusing);

TEST_P(Reusing, NewValuesKeepTheAnalysisWhateverTheirSigns) {
  const HostCsr a = irregular_mesh(25);
  Solver solver = counting_solver(a, by_factors);
  for (const HostCsr& next : {scaled(a, -2), plus_diagonal(a, Vector(a.rows, -1.5)), a}) {
    solver.update_values(next.values);
    EXPECT_TRUE(expect_factored(solver, next).inertia);
  }
  EXPECT_EQ(analyses, 1);
}

TEST_P(Reusing, NewValuesMayMakeTheOldPivotsUnstable) {
  // The weight moves from the diagonal to another permutation, which for the symmetric matrix is of pairs.
  const int n = 3000;
  for (const bool is_symmetric : {false, true}) {
    const auto weighted = [&](double diagonal, double other) {
      std::vector<Triplet> entries = triplets_of(scaled(gallery_matrix("poisson2d", 50), 1e-9));
      for (int i = 0; i < n; ++i)
        entries.insert(entries.end(),
                       {{i, i, diagonal}, {i, is_symmetric ? n - 1 - i : (7 * i + 1) % n, other}});
      return from_triplets(n, n, entries);
    };
    Solver solver(Matrix(context(), weighted(1, 1e-12).view()), by_factors);
    const HostCsr next = weighted(1e-12, 1);
    solver.update_values(next.values);
    EXPECT_EQ(expect_factored(solver, next, {.stop = StopRule::residual}, 1e-12).iterations, 0);
  }
}

TEST_P(Reusing, KeptFactorsClaimNoInertiaAndNoDeterminant) {
  const HostCsr a = irregular_mesh(10);
  Solver solver(Matrix(context(), a.view()), by_factors);
  const HostCsr next = scaled(a, 1.01);
  solver.update_values(next.values, Reuse::keep);
  EXPECT_FALSE(expect_factored(solver, next).inertia);
  EXPECT_NEAR(solver.log_determinant().log_magnitude, dense_determinant(next).log_magnitude, 1e-9);
}

TEST_P(Reusing, TransposedSolvesShareTheFactorsAndFollowNewValues) {
  const HostCsr a = with_shuffled_rows(scattered(2000, 4, 3));
  Solver solver = counting_solver(a, by_factors);
  const std::size_t before = context().memory_usage().bytes;
  const Result result = expect_factored(solver, a, {.transpose = true});
  EXPECT_LT(context().memory_usage().bytes - before, result.factor_entries.value_or(0) * sizeof(double) / 4);
  const HostCsr next = scaled(a, 3);
  solver.update_values(next.values);
  expect_factored(solver, next, {.transpose = true});
  EXPECT_EQ(analyses, 1);
}

TEST_P(Reusing, IterationsSolveWithTheTransposeToo) {
  for (const HostCsr& a : {gallery_matrix("convection3d", 8), hermitian_of(irregular_mesh(12)),
                           damped(irregular_mesh(12), 0.1)}) {
    for (const Preconditioner precond :
         {Preconditioner::automatic, Preconditioner::jacobi, Preconditioner::amg, Preconditioner::lu}) {
      Solver solver(Matrix(context(), a.view()), {.precond = precond});
      expect_factored(solver, a, {.transpose = true});
      expect_factored(solver, a);
    }
  }
}

TEST_P(Reusing, AnyNumberOfRightSidesShareTheFactors) {
  const HostCsr saddle = saddle_point(gallery_matrix("poisson3d", 8), 100);
  for (const HostCsr& a :
       {saddle, hermitian_of(saddle), with_turned_rows(saddle, 1), scattered(2200, 6, 3)}) {
    Solver solver(Matrix(context(), a.view()), by_factors);
    const HostCsr form = real_form_of(a);
    const ScalarType type = a.view().values.type();
    for (const int columns : {2, 3, 13}) {
      const Vector b = random_vector(form.rows * columns);
      Vector x(b.size());
      const auto size = static_cast<std::size_t>(a.rows * columns);
      for (const Result& result : solver.solve_many(columns, {b.data(), size, type}, {x.data(), size, type},
                                                    {.stop = StopRule::residual}))
        EXPECT_EQ(result.iterations, 0);
      for (std::size_t first = 0; first < b.size(); first += form.rows)
        EXPECT_LT(relative_residual(form, std::span(b).subspan(first, form.rows),
                                    std::span(x).subspan(first, form.rows)),
                  1e-8);
    }
  }
}

TEST_P(Reusing, EveryRunAndEveryCountOfThreadsGivesTheSameBits) {
  for (const HostCsr& a : {saddle_point(gallery_matrix("poisson3d", 25), 4000), scattered(2500, 5, 0.5)}) {
    const Vector b = random_vector(a.rows);
    Vector first;
    for (const int threads : {1, 2, 3, 8, 2}) {
      Solver solver(Matrix(Context({.device = GetParam(), .threads = threads}), a.view()), by_factors);
      Vector z(a.rows);
      solver.precondition(b, z);
      if (first.empty()) first = z;
      EXPECT_TRUE(z == first) << threads;
    }
  }
}

}  // namespace
}  // namespace headrace::testing
