// A fit as the methods see it: |b - B y|, where B is A with the damping as further rows, times a scale for
// each column. It is real, so a complex A is its real form.
#pragma once

#include "distributed/matrix_part.hpp"
#include "solve/least_squares/block.hpp"

namespace headrace::fit {

// Of A's pattern, for forecasts.
struct Sparsity {
  Count entries = 0;
  Count longest_row = 0;
  Count longest_column = 0;
  // Of the product A' A.
  double terms = 0;
};

class Problem {
 public:
  // The matrix outlives this.
  Problem(const MatrixPart& a, double damp);
  // For a user's operator. Both outlive this.
  Problem(Device& device, const LinearOperator& a, const LinearOperator& adjoint, double damp);

  Device& device() const { return device_; }
  // B's, and A's.
  Count rows() const { return given_rows() + (damp_ > 0 ? columns() : 0); }
  Count given_rows() const { return a_.shape().rows; }
  Count columns() const { return a_.shape().columns; }

  // Null for a user's operator.
  const MatrixPart* entries() const { return entries_; }
  const Sparsity& sparsity() const { return sparsity_; }

  // x is y times these. One is zero where its column is empty.
  const double* scales() const { return scales_.data(); }
  Buffer<double> inverse_scales() const;
  bool has_empty_columns() const { return has_empty_columns_; }
  // With one scale for all, the shortest y is the shortest x.
  bool is_scaled_uniformly() const { return is_uniform_; }
  void scale_uniformly();
  // Back to norms of 1, for a matrix.
  void scale_columns();
  // The largest norm of a column over the least.
  double spread() const { return largest_norm_ / least_norm_; }

  // For each column of y, how many times its relative error that of x may be: at worst, or where the error is
  // spread evenly.
  Figures magnifications(const Block& y, bool is_even) const;
  // Of x, up to a common factor.
  Figures norms_of_x(const Block& y) const;
  // Of B' r as it would be with columns of norm 1, while the scale is uniform.
  Figures scaled_gradients(const Block& r) const;

  // Of B, estimated from below; and Frobenius's of A with the damping.
  double norm() const { return norm_; }
  double given_norm() const { return given_norm_; }
  // None of B's singular values is under this.
  double least_singular_value() const { return damp_ / largest_norm_; }

  void multiply(const Block& y, const Block& product) const;
  void multiply_transposed(const Block& r, const Block& product) const;
  Block times(const Block& y) const;
  Block transposed_times(const Block& r) const;
  // b - B y.
  Block residual(const Block& b, const Block& y) const;

  // B, with so much more damping.
  DeviceCsr matrix(double regularisation) const;

 private:
  void estimate_norm();

  Device& device_;
  const MatrixPart* entries_ = nullptr;
  std::unique_ptr<MatrixPart> transposed_;
  const LinearOperator& a_;
  const LinearOperator* adjoint_ = nullptr;
  double damp_;
  Sparsity sparsity_;
  Buffer<double> scales_;
  // Of the columns of A with the damping.
  double largest_norm_ = 1;
  double least_norm_ = 1;
  // Their inverses, for a matrix.
  Buffer<double> column_scales_;
  // The root mean square of those, over the largest.
  double mean_scale_ = 1;
  bool has_empty_columns_ = false;
  bool is_uniform_ = false;
  double norm_ = 0;
  double given_norm_ = 0;
};

}  // namespace headrace::fit
