// The ordering, and Cholesky's factorisation as L D L', where ' conjugates too.
#include <cmath>

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCholesky>

#include "solve/direct/eigen_matrix.hpp"

namespace headrace::direct {
namespace {

using Permutation = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, Index>;

// With the diagonal scaled to 1, a pivot no further below zero than this is put down to rounding.
constexpr double most_negative_pivot = -1e-7;

template <class Scalar>
class Cholesky final : public Factors {
 public:
  Cholesky(const HostMatrix& a, const Fill& fill, double shift) : order_(a.rows), scales_(a.rows) {
    std::ranges::copy(fill.new_of_old, order_.indices().data());
    EigenMatrix<Scalar> scaled = transpose_of<Scalar>(a).conjugate();
    const Eigen::VectorXd diagonal = scaled.diagonal().real();
    scales_ = diagonal.cwiseAbs().cwiseSqrt().cwiseInverse();
    const double sign = a.rows > 0 && diagonal[0] < 0 ? -1 : 1;
    for (Index column = 0; column < a.rows; ++column) {
      for (typename EigenMatrix<Scalar>::InnerIterator entry(scaled, column); entry; ++entry)
        entry.valueRef() = sign * scales_[column] * entry.value() * scales_[entry.row()];
    }
    EigenMatrix<Scalar> ordered(a.rows, a.rows);
    ordered.template selfadjointView<Eigen::Upper>() =
        scaled.template selfadjointView<Eigen::Lower>().twistedBy(order_);
    factors_.setShift(shift);
    factors_.compute(ordered);
    is_definite_ =
        factors_.info() == Eigen::Success && (factors_.vectorD().real().array() > most_negative_pivot).all();
    if (is_definite_) pivots_ = factors_.vectorD().real().cwiseAbs().cwiseMax(shift);
  }

  bool exist() const { return is_definite_; }

  void solve(std::span<double> vector) const override {
    EigenVector<Scalar> x = order_ * as_eigen<Scalar>(vector).cwiseProduct(scales_);
    factors_.matrixL().solveInPlace(x);
    x.array() /= pivots_.array();
    factors_.matrixU().solveInPlace(x);
    as_eigen<Scalar>(vector) = (order_.transpose() * x).cwiseProduct(scales_);
  }

  Count entries() const override { return factors_.matrixL().nestedExpression().nonZeros() + scales_.size(); }

 private:
  Permutation order_;
  Eigen::VectorXd scales_;
  Eigen::VectorXd pivots_;
  Eigen::SimplicialLDLT<EigenMatrix<Scalar>, Eigen::Upper, Eigen::NaturalOrdering<Index>> factors_;
  bool is_definite_ = false;
};

}  // namespace

Fill order_for_fill(const HostMatrix& a) {
  Fill fill(a.rows);
  if (a.rows == 0) return fill;
  EigenMatrix<double> identity(a.rows, a.rows);
  identity.setIdentity();
  // Eigen's ordering takes a row with no diagonal entry for a dense one.
  const EigenMatrix<double> pattern =
      EigenMatrix<double>(transpose_of(a).transpose()) + transpose_of(a) + identity;
  Permutation old_of_new;
  Eigen::AMDOrdering<Index>()(pattern.selfadjointView<Eigen::Lower>(), old_of_new);
  for (Index i = 0; i < a.rows; ++i) fill.new_of_old[old_of_new.indices()[i]] = i;
  for (Index i = 0; i < a.rows; ++i) {
    for (EigenMatrix<double>::InnerIterator entry(pattern, old_of_new.indices()[i]); entry; ++entry) {
      if (fill.new_of_old[entry.row()] < i) fill.lower.indices.push_back(fill.new_of_old[entry.row()]);
    }
    fill.lower.offsets.push_back(static_cast<Index>(fill.lower.indices.size()));
  }
  return fill;
}

// Row i of the factor has the nodes on the elimination tree's paths from the matrix's entries up to i.
void count_fill(Fill& fill, Count most_entries) {
  for (; !fill.is_counted() && fill.entries <= most_entries; ++fill.next_row) {
    const Index i = fill.next_row;
    Count entries = 1;
    Count multiplications = 0;
    for (Index k = fill.lower.offsets[i]; k < fill.lower.offsets[i + 1]; ++k) {
      for (Index j = fill.lower.indices[k]; j < i && fill.seen_in[j] != i; j = fill.parents[j]) {
        if (fill.parents[j] < 0) fill.parents[j] = i;
        fill.seen_in[j] = i;
        multiplications += ++fill.lengths[j];
        ++entries;
      }
    }
    fill.entries += entries;
    fill.multiplications += static_cast<double>(multiplications);
  }
}

std::unique_ptr<Factors> factor_cholesky(const HostMatrix& a, const Fill& fill, double shift) {
  return try_factors<Cholesky>(a, fill, shift);
}

}  // namespace headrace::direct
