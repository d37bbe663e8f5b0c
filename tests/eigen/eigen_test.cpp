// The adapter against Eigen's own solvers.
#include "headrace/eigen.hpp"

#include <array>
#include <complex>

#include <Eigen/Dense>
#include <gmock/gmock.h>

#include "headrace/gallery.hpp"
#include "support/devices.hpp"
#include "support/matrices.hpp"

namespace headrace::testing {
namespace {

using Eigen::Lower;
using Eigen::MatrixXd;
using Eigen::Upper;
using Eigen::VectorXd;
using ::testing::HasSubstr;
using ByColumns = Eigen::SparseMatrix<double>;
using ByRows = Eigen::SparseMatrix<double, Eigen::RowMajor, std::int64_t>;
constexpr int both = Lower | Upper;

ByColumns to_eigen(const HostCsr& csr) {
  std::vector<Eigen::Triplet<double>> triplets;
  for (const auto& [row, column, value] : triplets_of(csr)) triplets.emplace_back(row, column, value);
  ByColumns a(csr.rows, csr.columns);
  a.setFromTriplets(triplets.begin(), triplets.end());
  return a;
}

MatrixXd random_columns(Eigen::Index rows, Eigen::Index columns) {
  return Eigen::Map<const MatrixXd>(random_vector(rows * columns).data(), rows, columns);
}

double distance(const MatrixXd& x, const MatrixXd& expected) {
  return (x - expected).norm() / expected.norm();
}

class EigenAdapter : public OnEachDevice {
 protected:
  template <int UpLo, class Sparse>
  void expect_as_eigen(const Sparse& matrix) {
    Eigen::ConjugateGradient<Sparse, UpLo> theirs(matrix);
    const VectorXd expected = theirs.solve(b);
    ASSERT_EQ(theirs.info(), Eigen::Success);
    ConjugateGradient<Sparse, UpLo> ours(context());
    ASSERT_EQ(ours.compute(matrix).info(), Eigen::Success) << ours.message();
    EXPECT_LT(distance(ours.solve(b), expected), 1e-10);
    EXPECT_EQ(ours.info(), Eigen::Success) << ours.message();
    EXPECT_EQ(ours.tolerance(), theirs.tolerance());
    EXPECT_EQ(ours.maxIterations(), theirs.maxIterations());
    EXPECT_EQ(ours.rows(), theirs.rows());
  }

  const ByColumns a = to_eigen(irregular_mesh(12));
  const VectorXd b = random_columns(a.rows(), 1);
};
RUN_ON_EACH_DEVICE(EigenAdapter);

TEST_P(EigenAdapter, NeverTakesColumnsForRowsThatDiffer) {
  ByColumns nearly = a;
  ConjugateGradient<ByColumns, both> cg(context());
  cg.setTolerance(1e-12).analyzePattern(a).factorize(a);
  nearly.coeffRef(0, 1) += 1e-7;
  for (int update = 0; update < 2; ++update) {
    EXPECT_LT(distance(nearly * cg.factorize(nearly).solve(b), b), 1.01e-12);
    EXPECT_EQ(cg.info(), Eigen::Success) << cg.message();
  }
  ConjugateGradient<ByColumns, both> fresh(context());
  EXPECT_LT(distance(nearly * fresh.setTolerance(1e-12).compute(nearly).solve(b), b), 1.01e-12);
}

TEST_P(EigenAdapter, ReadsTheTrianglesThatEigenReads) {
  // Each triangle stands for another matrix.
  const ByColumns mixed =
      ByColumns(a.triangularView<Lower>()) + 0.5 * ByColumns(a.triangularView<Eigen::StrictlyUpper>());
  expect_as_eigen<Lower>(mixed);
  expect_as_eigen<Upper>(mixed);
  expect_as_eigen<both>(a);
  expect_as_eigen<Lower>(ByRows(mixed));
  expect_as_eigen<Upper>(ByRows(mixed));
  expect_as_eigen<both>(ByRows(a));
}

TEST_P(EigenAdapter, TakesUncompressedMatricesMapsBlocksAndExpressions) {
  ByColumns loose = a;
  loose.reserve(Eigen::VectorXi::Constant(a.cols(), 3));
  ASSERT_FALSE(loose.isCompressed());
  expect_as_eigen<Lower>(loose);
  expect_as_eigen<both>(loose);

  ConjugateGradient<ByColumns, both> cg(context());
  const auto residual = [&] { return distance(a * cg.solve(b), b); };
  cg.compute(Eigen::Map<const ByColumns>(a.rows(), a.cols(), a.nonZeros(), a.outerIndexPtr(),
                                         a.innerIndexPtr(), a.valuePtr()));
  EXPECT_LT(residual(), 1e-12);
  cg.compute(0.25 * a + 0.75 * a);
  EXPECT_LT(residual(), 1e-12);
  cg.compute(a.transpose());
  EXPECT_LT(residual(), 1e-12);
  ByColumns wide(a.rows(), 2 * a.cols());
  wide.leftCols(a.cols()) = 3 * a;
  wide.rightCols(a.cols()) = a;
  cg.compute(wide.rightCols(a.cols()));
  EXPECT_LT(residual(), 1e-12);
}

TEST_P(EigenAdapter, SolvesInFloat) {
  const Eigen::SparseMatrix<float> narrow = a.cast<float>();
  ConjugateGradient<Eigen::SparseMatrix<float>, both> cg(context());
  const Eigen::VectorXf x = cg.compute(narrow).solve(b.cast<float>());
  EXPECT_EQ(cg.info(), Eigen::Success);
  EXPECT_LE(cg.error(), std::numeric_limits<float>::epsilon());
  EXPECT_LT(distance(x.cast<double>(), MatrixXd(a).llt().solve(b)), 1e-4);
}

using Complex = std::complex<double>;
using ComplexByColumns = Eigen::SparseMatrix<Complex>;

// U A U^H for a diagonal U of phases, so that it is Hermitian and definite where A is symmetric and definite.
ComplexByColumns with_phases(const ByColumns& real) {
  ComplexByColumns turned = real.cast<Complex>();
  for (Eigen::Index column = 0; column < turned.cols(); ++column) {
    for (ComplexByColumns::InnerIterator entry(turned, column); entry; ++entry)
      entry.valueRef() *= std::polar(1.0, static_cast<double>(entry.row() - column));
  }
  return turned;
}

TEST_P(EigenAdapter, TakesOneTriangleOfAComplexMatrixAsHermitian) {
  const ComplexByColumns hermitian = with_phases(a);
  const Eigen::VectorXcd known = b + Complex(0, 1) * b.reverse();
  const Eigen::VectorXcd rhs = hermitian * known;
  const auto expect_solves = [&](auto cg) {
    const Eigen::VectorXcd x = cg.compute(hermitian).solve(rhs);
    EXPECT_EQ(cg.info(), Eigen::Success) << cg.message();
    EXPECT_LT((x - known).norm(), 1e-10 * known.norm());
  };
  expect_solves(ConjugateGradient<ComplexByColumns, Lower>(context()));
  expect_solves(ConjugateGradient<ComplexByColumns, Upper>(context()));
  expect_solves(ConjugateGradient<ComplexByColumns, both>(context()));
}

TEST_P(EigenAdapter, SolvesInComplexFloat) {
  using Narrow = Eigen::SparseMatrix<std::complex<float>, Eigen::RowMajor>;
  Narrow narrow = with_phases(a).cast<std::complex<float>>();
  const Eigen::VectorXcf known = (b + Complex(0, 1) * b.reverse()).cast<std::complex<float>>();
  ConjugateGradient<Narrow, both> cg(context());
  for (int update = 0; update < 2; ++update) {
    const Eigen::VectorXcf rhs = narrow * known;
    Eigen::VectorXcf x = cg.factorize(narrow).solve(rhs);
    EXPECT_EQ(cg.info(), Eigen::Success) << cg.message();
    EXPECT_LE(cg.error(), std::numeric_limits<float>::epsilon());
    EXPECT_LT((x - known).norm(), 1e-4 * known.norm());
    narrow *= 2;
  }
  const Eigen::VectorXcf x = cg.setTolerance(1e-4).solve(b);
  cg.solveWithGuess(b, x);
  EXPECT_EQ(cg.iterations(), 0);

  // It is then complex symmetric.
  narrow = (Complex(1, 1) * a.cast<Complex>()).cast<std::complex<float>>();
  EXPECT_EQ(cg.compute(narrow).info(), Eigen::InvalidInput);
  EXPECT_TRUE(cg.solve(known).array().isNaN().all());
}

TEST_P(EigenAdapter, SolvesColumnsInAnyLayout) {
  const MatrixXd many = random_columns(a.rows() + 2, 3);
  const MatrixXd expected = MatrixXd(a).llt().solve(many.topRows(a.rows()));
  ConjugateGradient<ByColumns> cg(context());
  cg.compute(a);
  EXPECT_LT(distance(cg.solve(many.topRows(a.rows())), expected), 1e-10);
  EXPECT_EQ(cg.results().size(), 3);
  const Eigen::Matrix<double, Eigen::Dynamic, 3, Eigen::RowMajor> by_rows = many.topRows(a.rows());
  EXPECT_LT(distance(cg.solve(by_rows), expected), 1e-10);
  EXPECT_LT(distance(cg.solve(by_rows.col(1)), expected.col(1)), 1e-10);
  const ByColumns sparse = by_rows.sparseView();
  EXPECT_LT(distance(MatrixXd(cg.solve(sparse)), expected), 1e-10);
}

TEST_P(EigenAdapter, CountsIterationsAsEigenDoesWithTheSamePreconditioner) {
  Eigen::ConjugateGradient<ByColumns, Lower, Eigen::IdentityPreconditioner> theirs(a);
  ConjugateGradient<ByColumns, Lower, Eigen::IdentityPreconditioner> ours(context());
  ours.compute(a).setMaxIterations(5);
  EXPECT_LT(distance(ours.solve(b), theirs.setMaxIterations(5).solve(b)), 1e-12);
  EXPECT_EQ(ours.info(), Eigen::NoConvergence);
  EXPECT_EQ(ours.iterations(), theirs.iterations());
  EXPECT_NEAR(ours.error(), theirs.error(), 1e-12);
}

TEST_P(EigenAdapter, StopsAtTheToleranceAndStartsFromTheGuess) {
  ConjugateGradient<ByColumns, Lower, Eigen::DiagonalPreconditioner<double>> cg(context());
  VectorXd x = cg.setTolerance(1e-6).compute(a).solve(b);
  EXPECT_EQ(cg.results()[0].precond, Preconditioner::jacobi);
  EXPECT_THAT(cg.error(), ::testing::AllOf(::testing::Gt(1e-9), ::testing::Le(1e-6)));
  EXPECT_NEAR(cg.error(), distance(a * x, b), 1e-12);
  x = cg.solveWithGuess(b, x);
  EXPECT_EQ(cg.iterations(), 0);
  EXPECT_EQ(cg.info(), Eigen::Success);
}

TEST_P(EigenAdapter, SucceedsByDefaultWhereEigenDoes) {
  std::vector<HostCsr> systems;
  for (const int side : {1, 2, 3, 5, 9, 40}) systems.push_back(gallery_matrix("poisson2d", side));
  systems.push_back(gallery_matrix("elasticity3d", 3));
  systems.push_back(gallery_matrix("diffusion3d", 8));
  systems.push_back(scaled(irregular_mesh(6), -1e-20));
  for (const HostCsr& system : systems) {
    const ByColumns matrix = to_eigen(system);
    const VectorXd rhs = random_columns(matrix.rows(), 1);
    Eigen::ConjugateGradient<ByColumns> theirs(matrix);
    const VectorXd expected = theirs.solve(rhs);
    ConjugateGradient<ByColumns> ours(context());
    const VectorXd x = ours.compute(matrix).solve(rhs);
    EXPECT_EQ(ours.info(), Eigen::Success) << matrix.rows() << " rows: " << ours.message();
    EXPECT_LT(distance(matrix * x, rhs), 10 * distance(matrix * expected, rhs) + 1e-15) << matrix.rows();
  }
}

TEST_P(EigenAdapter, LeavesUnusedUnknownsAtZeroAsEigenDoes) {
  ByColumns padded = a;
  padded.conservativeResize(a.rows() + 2, a.cols() + 2);
  VectorXd rhs = VectorXd::Zero(padded.rows());
  rhs.head(a.rows()) = b;
  ConjugateGradient<ByColumns> cg(context());
  EXPECT_LT(distance(cg.compute(padded).solve(rhs), Eigen::ConjugateGradient<ByColumns>(padded).solve(rhs)),
            1e-10);
  EXPECT_EQ(cg.info(), Eigen::Success) << cg.message();
}

TEST_P(EigenAdapter, DoesNotCallAnInconsistentSystemSolved) {
  const ByColumns singular = to_eigen(neumann_grid(10));
  ConjugateGradient<ByColumns> cg(context());
  cg.compute(singular).solve(VectorXd::LinSpaced(100, 0, 1));
  EXPECT_NE(cg.info(), Eigen::Success);
  EXPECT_THAT(cg.message(), HasSubstr("add up to zero"));
}

TEST_P(EigenAdapter, FactorizeFollowsNewValuesAndNewPatterns) {
  ConjugateGradient<ByColumns> cg(context());
  cg.analyzePattern(a);
  const std::vector<ByColumns> steps = {a, 3 * a, to_eigen(shuffled(irregular_mesh(12))), a};
  for (const ByColumns& step : steps) {
    EXPECT_LT(distance(step * cg.factorize(step).solve(b), b), 1e-12);
  }
}

TEST_P(EigenAdapter, SolvesAnUnsymmetricMatrixAndNotItsTransposeWithGmres) {
  const ByColumns flow = to_eigen(gallery_matrix("convection3d", 5));
  const VectorXd rhs = random_columns(flow.rows(), 1);
  ConjugateGradient<ByColumns, both> cg(context());
  cg.setTolerance(1e-10).setSolverOptions({.method = Method::gmres}).compute(flow);
  EXPECT_LT(distance(flow * cg.solve(rhs), rhs), 1e-10);
}

TEST_P(EigenAdapter, ReportsBadInputThroughInfo) {
  ConjugateGradient<ByColumns, both> cg(context());
  const auto expect_refused = [&](const VectorXd& rhs, const std::string& cause) {
    EXPECT_TRUE(cg.solve(rhs).array().isNaN().all());
    EXPECT_EQ(cg.info(), Eigen::InvalidInput);
    EXPECT_THAT(cg.message(), HasSubstr(cause));
  };
  expect_refused(b, "call compute");
  EXPECT_EQ(cg.compute(ByColumns(a.triangularView<Lower>())).info(), Eigen::InvalidInput);
  expect_refused(b, "only its lower triangle");
  cg.compute(ByColumns(3, 4));
  expect_refused(b, "3 x 4");
  cg.compute(a);
  expect_refused(b.head(5), "wrong length");
  expect_refused(b / 0.0, "not finite");
  cg.solve(b);
  EXPECT_EQ(cg.info(), Eigen::Success);
}

TEST_P(EigenAdapter, RefusesMalformedMaps) {
  const auto messages = [&](std::array<int, 4> offsets, std::array<int, 3> indices) {
    const std::array values = {1.0, 1.0, 1.0};
    const Eigen::Map<const ByColumns> map(3, 3, 3, offsets.data(), indices.data(), values.data());
    return std::array{ConjugateGradient<ByColumns>(context()).compute(map).message(),
                      ConjugateGradient<ByColumns, both>(context()).compute(map).message()};
  };
  using ::testing::Each;
  EXPECT_THAT(messages({0, 1, 2, 3}, {0, 1, 2}), Each(""));
  EXPECT_THAT(messages({0, 2, 1, 3}, {0, 1, 2}), Each(HasSubstr("fall")));
  EXPECT_THAT(messages({0, 1, 2, 900}, {0, 1, 2}), Each(HasSubstr("count of non-zeros")));
  EXPECT_THAT(messages({0, 1, 2, 3}, {0, 3, 2}), Each(HasSubstr("out of range")));
  EXPECT_THAT(messages({0, 1, 2, 3}, {0, -1, 2}), Each(HasSubstr("out of range")));
}

ByColumns with_wind(const ByColumns& a) {
  return ByColumns(a.triangularView<Lower>()) + 0.5 * ByColumns(a.triangularView<Eigen::StrictlyUpper>());
}

TEST_P(EigenAdapter, SparseLuSolvesToTheFloorAndFollowsNewValues) {
  SparseLU<ByColumns, Eigen::COLAMDOrdering<int>> lu(context());
  lu.analyzePattern(a);
  // The first is symmetric, so that its columns serve as rows, which those of the others must not.
  for (const ByColumns& matrix : {a, with_wind(a), ByColumns(-2 * with_wind(a).transpose())}) {
    ASSERT_EQ(lu.factorize(matrix).info(), Eigen::Success) << lu.lastErrorMessage();
    const Eigen::PartialPivLU<MatrixXd> dense(matrix.toDense());
    const MatrixXd columns = random_columns(a.rows(), 3);
    EXPECT_LT(distance(lu.solve(columns), dense.solve(columns)), 1e-12);
    EXPECT_EQ(lu.info(), Eigen::Success) << lu.message();
    EXPECT_NEAR(lu.determinant() / dense.determinant(), 1, 1e-10);
    EXPECT_NEAR(lu.signDeterminant() * lu.absDeterminant() / dense.determinant(), 1, 1e-10);
    EXPECT_NEAR(lu.logAbsDeterminant(), std::log(std::fabs(dense.determinant())), 1e-10);
  }
}

TEST_P(EigenAdapter, LdltReadsOneTriangleAndPivots) {
  using Single = std::complex<float>;
  using Sparse = Eigen::SparseMatrix<Single>;
  const Eigen::Matrix2cf upper{{0, Single(0, 2)}, {99, 0}};
  const SimplicialLDLT<Sparse, Upper> ldlt(Sparse(upper.sparseView()));
  EXPECT_TRUE(ldlt.solve(Eigen::Vector2cf(2, 4)).isApprox(Eigen::Vector2cf(Single(0, 2), Single(0, -1))));
  EXPECT_EQ(ldlt.info(), Eigen::Success) << ldlt.message();
  EXPECT_EQ(ldlt.determinant(), Single(-4));
}

TEST_P(EigenAdapter, FactorsGiveNoXWhereThereIsNone) {
  SparseLU<ByColumns> lu(context());
  EXPECT_THROW(lu.determinant(), InputError);
  lu.compute(ByColumns(MatrixXd::Ones(2, 2).sparseView()));
  EXPECT_TRUE(lu.solve(Eigen::Vector2d(1, 2)).array().isNaN().all());
  EXPECT_EQ(lu.info(), Eigen::NumericalIssue);
  EXPECT_THAT(lu.lastErrorMessage(), HasSubstr("singular"));
  EXPECT_NEAR(lu.solve(Eigen::Vector2d(2, 2)).sum(), 2, 1e-14);
  EXPECT_EQ(lu.info(), Eigen::Success);
  EXPECT_EQ(lu.determinant(), 0);
}

TEST_P(EigenAdapter, BicgstabMeetsTheToleranceOrTheFloor) {
  const ByColumns matrix = with_wind(a);
  const VectorXd expected = matrix.toDense().lu().solve(b);
  BiCGSTAB<ByColumns> chosen(context());
  EXPECT_LT(distance(chosen.compute(matrix).solve(b), expected), 1e-13);
  EXPECT_EQ(chosen.info(), Eigen::Success) << chosen.message();

  BiCGSTAB<ByColumns, Eigen::DiagonalPreconditioner<double>> jacobi(context());
  const VectorXd x = jacobi.setTolerance(1e-6).compute(matrix).solve(b);
  EXPECT_EQ(jacobi.info(), Eigen::Success) << jacobi.message();
  EXPECT_EQ(jacobi.results().front().method, Method::bicgstab);
  EXPECT_LE(jacobi.error(), 1e-6);
  EXPECT_NEAR(jacobi.error(), distance(matrix * x, b), 1e-12);
  jacobi.setMaxIterations(1).solve(b);
  EXPECT_EQ(jacobi.info(), Eigen::NoConvergence);
}

TEST_P(EigenAdapter, BicgstabSucceedsWhereRoundingForbidsTheTolerance) {
  const ByColumns matrix = to_eigen(plus_diagonal(neumann_grid(12), Vector(144, 1e-9)));
  BiCGSTAB<ByColumns> solver(context());
  const VectorXd load = VectorXd::Ones(144) + random_columns(144, 1);
  const VectorXd x = solver.setTolerance(1e-11).compute(matrix).solve(load);
  EXPECT_EQ(solver.info(), Eigen::Success) << solver.message();
  EXPECT_GT(solver.error(), 1e-11);
  EXPECT_LT(distance(x, matrix.toDense().lu().solve(load)), 1e-5);
}

TEST_P(EigenAdapter, TakesAnEmptySystemAndAZeroRightHandSide) {
  ConjugateGradient<ByColumns> cg(context());
  EXPECT_EQ(cg.compute(ByColumns(0, 0)).solve(VectorXd()).size(), 0);
  EXPECT_EQ(cg.info(), Eigen::Success) << cg.message();
  EXPECT_TRUE(cg.compute(a).solve(VectorXd::Zero(a.rows())).isZero(0));
  EXPECT_EQ(cg.info(), Eigen::Success);
}

}  // namespace
}  // namespace headrace::testing
