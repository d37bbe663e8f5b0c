#include "eigen_peer.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>

#include "base/stopwatch.hpp"

namespace headrace::bench {

EigenSolve solve_with_eigen(const Problem& problem, double tolerance, std::span<double> x) {
  // Eigen threads the product only for a row-major matrix with both triangles.
  using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  const HostCsr& a = problem.matrix;
  const Eigen::Map<const Sparse> matrix(a.rows, a.columns, a.nonzeros(), problem.narrow_offsets.data(),
                                        a.column_indices.data(), a.values.data());
  Stopwatch stopwatch;
  Eigen::ConjugateGradient<Sparse, Eigen::Lower | Eigen::Upper> cg;
  cg.setTolerance(tolerance).compute(matrix);
  Eigen::Map<Eigen::VectorXd>(x.data(), a.rows) =
      cg.solve(Eigen::Map<const Eigen::VectorXd>(problem.b.data(), a.rows));
  return {stopwatch.lap(), cg.iterations()};
}

}  // namespace headrace::bench
