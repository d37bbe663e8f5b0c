// Complex systems, and arrays in single precision.
#include "headrace/complex_operator.hpp"
#include "solve/solving.hpp"
#include "support/complex_matrices.hpp"

namespace headrace::testing {
namespace {

class ComplexSolves : public OnEachDevice {
 protected:
  // For a b that a known x gives.
  static Result expect_known_x(Solver& solver, const HostCsr& a) {
    const Vector expected = random_vector(2 * a.rows);
    const HostCsr form = real_form_of(a);
    const Vector b = reference_product(form, expected);
    Vector x(b.size(), std::nan(""));
    Result result = solver.solve(as_complex(b), as_complex(x));
    EXPECT_EQ(result.status, Status::converged) << result.message;
    EXPECT_LE(relative_error(x, expected), 1e-6);
    EXPECT_NEAR(result.relative_residual, relative_residual(form, b, x), 1e-13);
    return result;
  }

  Result expect_known_x(const HostCsr& a, const SolverOptions& options = {},
                        const MatrixOptions& layout = {}) const {
    SCOPED_TRACE(std::string(to_string(options.method)) + " with " + std::string(to_string(options.precond)));
    Solver solver(Matrix(context(), a.view(), layout), options);
    return expect_known_x(solver, a);
  }
};
RUN_ON_EACH_DEVICE(ComplexSolves);

// About six points to a wavelength, with absorbing edges.
HostCsr wave_on_grid(int side) {
  return complex_of(gallery_matrix("poisson2d", side), [&](int row, int column, double value) {
    const bool is_edge = row < side || row % side == 0;
    return row == column ? value * ComplexNumber(0.75, is_edge ? -0.2 : 0) : value;
  });
}

TEST_P(ComplexSolves, EachKindWithNoOptions) {
  const HostCsr mesh = irregular_mesh(30);
  EXPECT_EQ(expect_known_x(hermitian_of(mesh)).method, Method::cg);
  EXPECT_EQ(expect_known_x(hermitian_of(scaled(mesh, -1), 3)).method, Method::cg);
  EXPECT_EQ(expect_known_x(damped(mesh, 2)).method, Method::cocg);
  EXPECT_EQ(expect_known_x(with_turned_rows(plus_diagonal(mesh, Vector(mesh.rows, 1)), 3)).method,
            Method::bicgstab);
  expect_known_x(hermitian_of(plus_diagonal(gallery_matrix("poisson2d", 20), Vector(400, -0.7)), 1));
  expect_known_x(wave_on_grid(40));
  expect_known_x(complex_of(
      mesh, [](int /*row*/, int /*column*/, double value) { return ComplexNumber(0, -1e-30 * value); }));
  expect_known_x(with_turned_rows(from_rows({{0, 2, 0}, {0, 0, 3}, {1, 0, 0}}), 2));
}

TEST_P(ComplexSolves, ARealRowOnItsOwnMayHaveARealLoad) {
  const HostCsr mesh = plus_diagonal(irregular_mesh(6), Vector(36, 1e-3));
  const HostCsr a = complex_of(side_by_side({from_rows({{1}}), mesh}), [](int row, int column, double value) {
    return row == 0 ? ComplexNumber(0.298) : value * ComplexNumber(1, row < column ? 0.7 : 0);
  });
  Vector expected = random_vector(2 * a.rows);
  expected[1] = 0;
  const Vector b = reference_product(real_form_of(a), expected);
  for (const Method method : {Method::automatic, Method::gmres, Method::direct}) {
    Vector x(b.size());
    const Result result = Solver(Matrix(context(), a.view()), {.method = method})
                              .solve(as_complex(b), as_complex(x), {.rtol = 1e-15});
    EXPECT_EQ(result.status, Status::converged) << result.message;
    EXPECT_LE(relative_error(x, expected), 1e-12);
  }
}

TEST_P(ComplexSolves, EveryMethodAndPreconditioner) {
  const HostCsr mesh = irregular_mesh(16);
  for (const Preconditioner precond : all_preconditioners()) {
    if (precond == Preconditioner::block) continue;
    const bool is_pivoted = precond == Preconditioner::lu || precond == Preconditioner::ldlt;
    const bool is_exact =
        is_pivoted || precond == Preconditioner::cholesky || precond == Preconditioner::automatic;
    for (const Method method : all_methods()) {
      const bool is_refused = method == Method::cocg || (method == Method::minres && is_pivoted) ||
                              (method == Method::direct && !is_exact);
      if (!is_refused) expect_known_x(hermitian_of(mesh, 1), {method, precond}, {.layout = Layout::packed});
    }
  }
  for (const Preconditioner precond : {Preconditioner::none, Preconditioner::jacobi, Preconditioner::lu}) {
    for (const Method method : {Method::cocg, Method::bicgstab, Method::gmres})
      expect_known_x(damped(mesh, 0.3), {method, precond});
  }
}

// In real arithmetic it would take four.
TEST_P(ComplexSolves, MethodsWorkInComplexArithmetic) {
  const HostCsr a =
      complex_of(plus_diagonal(from_triplets(50, 50, {}), Vector(50, 1)),
                 [](int row, int /*column*/, double /*value*/) { return ComplexNumber(1, row % 2 + 1); });
  const Vector b = random_vector(100);
  Vector x(100);
  for (const Method method : {Method::cocg, Method::bicgstab, Method::gmres}) {
    for (const auto& [precond, iterations] :
         {std::pair(Preconditioner::none, 2), std::pair(Preconditioner::jacobi, 1)}) {
      Solver solver(Matrix(context(), a.view()), {method, precond});
      EXPECT_EQ(solver.solve(as_complex(b), as_complex(x), to_residual).iterations, iterations)
          << to_string(method);
    }
  }
}

TEST_P(ComplexSolves, HermitianMultigridIsAsGoodAsReal) {
  const HostCsr grid = gallery_matrix("poisson3d", 24);
  const SolverOptions amg = {.precond = Preconditioner::amg};
  Solver real(Matrix(context(), grid.view()), amg);
  const std::int64_t usual = Solving::solve(real, random_vector(grid.rows)).iterations;
  for (const Layout layout : both_paths) {
    const Result result = expect_known_x(hermitian_of(grid), amg, {.layout = layout});
    EXPECT_LE(result.iterations, 2 * usual);
    EXPECT_EQ(result.levels.at(0).rows, grid.rows);
  }
}

TEST_P(ComplexSolves, ComplexNearNullVectorsUndoAGauge) {
  const HostCsr grid = gallery_matrix("poisson2d", 60);
  std::vector<ComplexNumber> gauge;
  for (const double angle : random_vector(grid.rows)) gauge.push_back(std::polar(1.0, 3 * angle));
  const HostCsr a = complex_of(grid, [&](int row, int column, double value) {
    return row == column ? value : gauge[row] * std::conj(gauge[column]) * value;
  });
  const std::int64_t blind = expect_known_x(a, {.precond = Preconditioner::amg}).iterations;
  EXPECT_LT(expect_known_x(a, {.precond = Preconditioner::amg, .near_null = gauge}).iterations, blind / 2);
}

TEST_P(ComplexSolves, NewValuesOfAnotherKind) {
  const HostCsr mesh = irregular_mesh(20);
  Solver solver(Matrix(context(), hermitian_of(mesh).view(), {.layout = Layout::packed}));
  for (const HostCsr& a :
       {hermitian_of(mesh, 0.1), damped(mesh, 1), with_turned_rows(mesh, 1), damped(mesh, 0)}) {
    solver.update_values(a.view().values);
    expect_known_x(solver, a);
  }
}

TEST_P(ComplexSolves, OnSeveralParts) {
  const Context parts({.device = GetParam() + ":0,0,0"});
  const HostCsr mesh = shuffled(irregular_mesh(20));
  for (const Partition partition :
       {Partition::rows, HEADRACE_WITH_METIS ? Partition::metis : Partition::rows}) {
    for (const HostCsr& a :
         {hermitian_of(mesh), damped(mesh, 1), with_turned_rows(mesh, 0.3), wave_on_grid(15)}) {
      const Matrix matrix(parts, a.view(), {.partition = partition});
      const Matrix whole(context(), a.view());
      EXPECT_EQ(std::pair(matrix.is_symmetric(), matrix.is_hermitian()),
                std::pair(whole.is_symmetric(), whole.is_hermitian()));
      Solver solver(matrix);
      solver.update_values(a.view().values);
      expect_known_x(solver, a);
    }
  }
}

TEST_P(ComplexSolves, ASingularMatrixNeedsAConsistentB) {
  const HostCsr a = with_turned_rows(neumann_grid(8), 0);
  const Vector b = reference_product(real_form_of(a), random_vector(2 * a.rows));
  Vector x(b.size());
  Solver solver(Matrix(context(), a.view()));
  EXPECT_TRUE(solver.solve(as_complex(b), as_complex(x)).converged());
  EXPECT_LE(relative_residual(real_form_of(a), b, x), 1e-8);
  EXPECT_THAT(solver.solve(Vector(a.rows, 1), as_complex(x)).message,
              ::testing::AllOf(HasSubstr("over the 64 rows connected to row 1 "),
                               ::testing::Not(HasSubstr("such parts"))));
}

TEST_P(ComplexSolves, AHalfOfBIsJudgedBesideTheWhole) {
  const HostCsr a = neumann_grid(12);
  const Vector load = reference_product(a, random_vector(a.rows));
  const auto with_imaginary = [&](double constant) {
    std::vector<ComplexNumber> b;
    for (const double value : load) b.emplace_back(value, constant * (1 + value / 10));
    return b;
  };
  Solver solver(Matrix(context(), a.view()));
  std::vector<ComplexNumber> x(a.rows);
  for (const StopRule stop : {StopRule::accurate, StopRule::both, StopRule::residual}) {
    const Result result = solver.solve(with_imaginary(1e-16), x, {.stop = stop});
    EXPECT_TRUE(result.converged()) << result.message;
    EXPECT_LE(result.relative_residual, 1e-8);
    EXPECT_THAT(solver.solve(with_imaginary(1e-4), x, {.stop = stop}).message, HasSubstr("not consistent"));
  }

  std::vector<std::complex<float>> narrow(a.rows);
  EXPECT_TRUE(
      Solver(Matrix(context(), irregular_mesh(12).view())).solve(with_imaginary(1e-60), narrow).converged());
}

TEST_P(ComplexSolves, ARealMatrixTakesAComplexB) {
  const HostCsr a = irregular_mesh(20);
  const HostCsr form = real_form_of(damped(a, 0));
  Solver solver(Matrix(context(), a.view()));
  expect_known_x(solver, damped(a, 0));
  const Vector b = random_vector(5 * form.rows);
  Vector x = b;
  EXPECT_EQ(solver.solve_many(5, as_complex(x), as_complex(x)).size(), 5);
  for (int c = 0; c < 5; ++c)
    EXPECT_LE(relative_residual(form, std::span(b).subspan(c * form.rows, form.rows),
                                std::span(x).subspan(c * form.rows, form.rows)),
              1e-8);
  for (const Result& result :
       solver.solve_many(5, as_complex(b), as_complex(x), {.stop = StopRule::both, .guess = as_complex(x)}))
    EXPECT_EQ(result.iterations, 0);
}

class WrappedComplexMatrix final : public ComplexOperator {
 public:
  WrappedComplexMatrix(const Context& context, const HostCsr& a) : matrix_(context, a.view()) {}
  std::int64_t rows() const override { return matrix_.rows(); }
  void apply(std::span<const Number> x, std::span<Number> y) const override { matrix_.multiply(x, y); }

 private:
  Matrix matrix_;
};

// The inverse of a matrix nearby.
class ShiftedInverse final : public ComplexOperator {
 public:
  ShiftedInverse(const Context& context, const HostCsr& a)
      : rows_(a.rows), solver_(Matrix(context, a.view()), {.precond = Preconditioner::lu}) {}
  std::int64_t rows() const override { return rows_; }
  void apply(std::span<const Number> x, std::span<Number> y) const override { solver_.precondition(x, y); }

 private:
  std::int64_t rows_;
  mutable Solver solver_;
};

TEST_P(ComplexSolves, TheUsersOwnOperators) {
  const HostCsr a = damped(irregular_mesh(12), 0.5);
  Solver solver(context(), std::make_shared<WrappedComplexMatrix>(context(), a), {Method::cocg});
  expect_known_x(solver, a);
  const HostCsr wave = plus_diagonal(gallery_matrix("poisson2d", 8), Vector(64, -1.1));
  expect_known_x(damped(wave, 0),
                 {.method = Method::gmres,
                  .custom_precond = std::make_shared<ShiftedInverse>(context(), damped(wave, -0.017))});
}

TEST_P(ComplexSolves, RefusalsNameComplexRows) {
  const HostCsr real = from_rows({{2, 0, 0}, {0, 2, 1}, {0, 1, 2}});
  const auto solver_of = [&](const HostCsr& a, const SolverOptions& options = {}) {
    return Solver(Matrix(context(), a.view()), options);
  };
  EXPECT_THAT([&] { solver_of(damped(real, 1), {Method::cg}); },
              fails_with("not Hermitian: its diagonal is not real in row 1 "));
  EXPECT_THAT([&] { solver_of(hermitian_of(real), {Method::cocg}); },
              fails_with("row 2, column 3 is not the same as row 3, column 2"));
  EXPECT_THAT([&] { solver_of(damped(real, 100), {.precond = Preconditioner::amg}); },
              fails_with("row 1 (counted from 1) is nearly imaginary"));
  EXPECT_THAT([&] { solver_of(damped(random_matrix(2, 3, 2), 1)); },
              fails_with("it has 2 rows and 3 columns"));
  EXPECT_THAT(
      [&] {
        solver_of(real,
                  {.custom_precond = std::make_shared<WrappedComplexMatrix>(context(), damped(real, 1))});
      },
      fails_with("the matrix is real"));
  Vector x(3);
  std::vector<ComplexNumber> b = {1, 1, {1, std::nan("")}};
  EXPECT_THAT([&] { solver_of(damped(real, 1)).solve(x, x); },
              fails_with("x must be complex, since the matrix is"));
  EXPECT_THAT([&] { solver_of(real).solve(b, x); }, fails_with("x must be complex, since b is"));
  for (const HostCsr& a : {real, damped(real, 1)})
    EXPECT_THAT([&] { solver_of(a).solve(b, b); }, fails_with("in row 3 "));
}

TEST_P(ComplexSolves, SinglePrecisionGoesInAndComesOutOnlyWhereAsked) {
  HostCsr a = irregular_mesh(15);
  const std::vector<float> values(a.values.begin(), a.values.end());
  std::ranges::copy(values, a.values.begin());
  const Vector load = random_vector(a.rows);
  const std::vector<float> b(load.begin(), load.end());
  const Vector wide_b(b.begin(), b.end());
  Solver solver(Matrix(context(), {a.rows, a.columns, a.row_offsets, a.column_indices, values}));
  Solver in_doubles(Matrix(context(), a.view()));
  Vector x(a.rows);
  solver.solve(b, x);
  EXPECT_EQ(x, Solving::expect_solved(in_doubles, a, wide_b).x);

  std::vector<float> narrow(a.rows);
  const Result result = solver.solve(b, narrow);
  EXPECT_TRUE(result.converged());
  EXPECT_EQ(narrow, std::vector<float>(x.begin(), x.end()));
  EXPECT_NEAR(result.relative_residual, relative_residual(a, wide_b, Vector(narrow.begin(), narrow.end())),
              1e-12);
  EXPECT_GT(result.error_estimate, 5e-8);

  for (const double scale : {1e-60, 1e60}) {
    const Result beyond = Solver(Matrix(context(), scaled(a, scale).view())).solve(b, narrow);
    EXPECT_EQ(beyond.status, Status::breakdown);
    EXPECT_THAT(beyond.message, HasSubstr("give x in double precision"));
  }
}

TEST(ValueViews, GiveTheirNumbersBackOnlyAsTheirOwnType) {
  Vector numbers = {1, 2, 3};
  MutableValueView(numbers).as<double>()[0] = 4;
  EXPECT_EQ(ValueView(numbers).as<double>().front(), 4);
  EXPECT_EQ(ValueView(numbers).subspan(1).as<double>().front(), 2);
  EXPECT_THROW(ValueView(numbers).as<float>(), InputError);
  EXPECT_THROW(ValueView(numbers).as<ComplexNumber>(), InputError);

  Matrix(Context({.device = "cpu"}), from_rows({{1, 2}, {0, 1}, {1, 0}}).view())
      .multiply({{5.0, 1.0}}, numbers);
  EXPECT_EQ(numbers, (Vector{7, 1, 5}));
}

}  // namespace
}  // namespace headrace::testing
