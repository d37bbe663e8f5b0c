// LU with partial pivoting, on rows scaled to a largest entry of 1.
#include <cmath>

#include <Eigen/SparseLU>

#include "solve/direct/eigen_matrix.hpp"

namespace headrace::direct {
namespace {

template <class Scalar>
class Lu final : public Factors {
 public:
  Lu(const HostMatrix& a, double shift) : row_scales_(Eigen::VectorXd::Zero(a.rows)) {
    if (a.rows == 0) return;
    const auto transposed = transpose_of<Scalar>(a);
    for (Index row = 0; row < a.rows; ++row) {
      for (Index k = a.offsets[row]; k < a.offsets[row + 1]; ++k)
        row_scales_[row] = std::max(row_scales_[row], std::abs(transposed.valuePtr()[k]));
    }
    EigenMatrix<Scalar> scaled = transposed.transpose();
    for (Index k = 0; k < scaled.nonZeros(); ++k)
      scaled.valuePtr()[k] /= row_scales_[scaled.innerIndexPtr()[k]];
    if (shift != 0) {
      const Eigen::VectorXd diagonal = scaled.diagonal().cwiseAbs();
      const EigenVector<Scalar> shifts =
          (shift * (diagonal.array() > 0).select(diagonal, 1)).template cast<Scalar>();
      scaled += EigenMatrix<Scalar>(shifts.asDiagonal());
    }
    factors_.compute(scaled);
  }

  bool exist() const { return row_scales_.size() == 0 || factors_.info() == Eigen::Success; }

  void solve(std::span<double> vector) const override {
    const EigenVector<Scalar> b = as_eigen<Scalar>(vector).cwiseQuotient(row_scales_);
    const EigenVector<Scalar> x = factors_.solve(b);
    as_eigen<Scalar>(vector) = x;
  }

  Count entries() const override { return row_scales_.size() > 0 ? factors_.nnzL() + factors_.nnzU() : 0; }

 private:
  Eigen::VectorXd row_scales_;
  Eigen::SparseLU<EigenMatrix<Scalar>> factors_;
};

}  // namespace

// A row joins all its columns in A' A, and joining each to the first of them gives the same factor.
Fill order_columns_for_fill(const HostMatrix& a) {
  Fill fill(a.rows);
  const EigenMatrix<double> columns = transpose_of(a).transpose();
  Eigen::COLAMDOrdering<Index>::PermutationType order;
  Eigen::COLAMDOrdering<Index>()(columns, order);
  std::ranges::copy(order.indices(), fill.new_of_old.begin());
  std::vector<Index> old_of_new(a.rows);
  std::vector<Index> first_columns(a.rows, a.rows);
  for (Index row = 0; row < a.rows; ++row) {
    old_of_new[fill.new_of_old[row]] = row;
    for (Index k = a.offsets[row]; k < a.offsets[row + 1]; ++k)
      first_columns[row] = std::min(first_columns[row], fill.new_of_old[a.indices[k]]);
  }
  for (const Index column : old_of_new) {
    for (EigenMatrix<double>::InnerIterator entry(columns, column); entry; ++entry)
      fill.lower.indices.push_back(first_columns[entry.row()]);
    fill.lower.offsets.push_back(static_cast<Index>(fill.lower.indices.size()));
  }
  return fill;
}

std::unique_ptr<Factors> factor_lu(const HostMatrix& a, double shift) { return try_factors<Lu>(a, shift); }

}  // namespace headrace::direct
