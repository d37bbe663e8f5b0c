// The null vectors of a pure Neumann problem or a graph's Laplacian: a constant on each connected component
// whose rows all add up to zero. An empty row is such a component. A x = b has a solution only if b adds up
// to zero on each.
#pragma once

#include "distributed/components.hpp"

namespace headrace {

// The component on which b is furthest from consistent.
struct Inconsistency {
  // Its lowest row, in the user's numbering.
  Count row = 0;
  Count rows = 0;
  // |the sum of b| over the sum of |b|, there.
  double share = 0;
  Count components = 0;
};

// All of it is collective. Vectors are device memory in the solver's order.
class NullSpace {
 public:
  // What rounding may leave of sums that should be zero, as shares of the diagonal.
  struct Tolerance {
    double row;
    // Rounding mostly cancels over many rows, where a small shift does not.
    double component;
  };
  static constexpr Tolerance double_precision = {2e-13, 2e-15};
  // Also of a file with seven digits.
  static constexpr Tolerance single_precision = {2e-6, 2e-6};

  // The matrix and its components outlive this.
  NullSpace(const MatrixPart& matrix, const Components& components, const double* row_sums,
            Tolerance tolerance);

  Count dimension() const { return dimension_; }
  bool is_empty() const { return dimension_ == 0; }
  // Brings the vector's sum on each such component to zero, by subtracting a multiple of `weights` there, or
  // without those a constant.
  void remove_from(double* vector, const double* weights = nullptr) const;
  // That with the largest residual; or of those whose residual passes a `least_norm` above zero, that with
  // the largest share.
  Inconsistency inconsistency_of(const double* b, double least_norm = 0) const;

 private:
  const MatrixPart& matrix_;
  const Components& components_;
  std::vector<bool> is_singular_;
  std::vector<double> sizes_;
  Count dimension_ = 0;
};

}  // namespace headrace
