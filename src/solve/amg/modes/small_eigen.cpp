#include "solve/amg/modes/small_eigen.hpp"

#include <Eigen/Eigenvalues>

namespace headrace::amg {

Eigenpairs eigenpairs_of(int n, std::span<const double> a, std::span<const double> b) {
  using Dense = Eigen::MatrixXd;
  constexpr double least_independent_share = 1e-12;
  Dense basis = Dense::Identity(n, n);
  if (!b.empty()) {
    const Dense gram = Eigen::Map<const Dense>(b.data(), n, n);
    for (int i = 0; i < n; ++i) basis(i, i) = gram(i, i) > 0 ? 1 / std::sqrt(gram(i, i)) : 0;
    const Eigen::SelfAdjointEigenSolver<Dense> axes(basis.lazyProduct(gram).lazyProduct(basis));
    const auto kept = (axes.eigenvalues().array() > least_independent_share).count();
    if (kept == 0 || axes.info() != Eigen::Success) return {};
    basis = basis.lazyProduct(axes.eigenvectors().rightCols(kept)).eval() *
            axes.eigenvalues().tail(kept).cwiseSqrt().cwiseInverse().asDiagonal();
  }
  const Eigen::SelfAdjointEigenSolver<Dense> solver(
      basis.transpose().lazyProduct(Eigen::Map<const Dense>(a.data(), n, n)).lazyProduct(basis));
  if (solver.info() != Eigen::Success) return {};
  const Dense vectors = basis.lazyProduct(solver.eigenvectors());
  return {{solver.eigenvalues().begin(), solver.eigenvalues().end()},
          {vectors.data(), vectors.data() + vectors.size()}};
}

}  // namespace headrace::amg
