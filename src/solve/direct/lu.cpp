// LU with partial pivoting, on rows scaled to a largest entry of 1.
#include <cmath>

#include <Eigen/SparseLU>

#include "solve/direct/eigen_matrix.hpp"

namespace headrace::direct {
namespace {

class Lu final : public Factors {
 public:
  explicit Lu(const HostMatrix& a) : row_scales_(Eigen::VectorXd::Zero(a.rows)) {
    if (a.rows == 0) return;
    for (Index row = 0; row < a.rows; ++row) {
      for (Index k = a.offsets[row]; k < a.offsets[row + 1]; ++k)
        row_scales_[row] = std::max(row_scales_[row], std::fabs(a.values[k]));
    }
    EigenMatrix scaled = transpose_of(a).transpose();
    for (Index k = 0; k < scaled.nonZeros(); ++k)
      scaled.valuePtr()[k] /= row_scales_[scaled.innerIndexPtr()[k]];
    factors_.compute(scaled);
  }

  bool is_singular() const { return row_scales_.size() > 0 && factors_.info() != Eigen::Success; }

  void solve(std::span<double> vector) const override {
    const Eigen::VectorXd b = as_eigen(vector).cwiseQuotient(row_scales_);
    const Eigen::VectorXd x = factors_.solve(b);
    as_eigen(vector) = x;
  }

  Count entries() const override { return row_scales_.size() > 0 ? factors_.nnzL() + factors_.nnzU() : 0; }

 private:
  Eigen::VectorXd row_scales_;
  Eigen::SparseLU<EigenMatrix> factors_;
};

}  // namespace

std::unique_ptr<Factors> factor_lu(const HostMatrix& a) {
  auto factors = std::make_unique<Lu>(a);
  if (factors->is_singular()) return nullptr;
  return factors;
}

}  // namespace headrace::direct
