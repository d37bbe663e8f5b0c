// What a matrix's entries show of its smallest eigenvalues, before any iteration.
#pragma once

#include <memory>
#include <optional>

#include "solve/check/null_space.hpp"

namespace headrace {

// It holds for one set of values. Each fact is found when it is first asked for, so all calls are collective.
// Vectors are device memory in the solver's order.
class Structure {
 public:
  // Counts of rows, and extremes over them. A row's sum has the sign that it would under a positive diagonal.
  struct RowSums {
    Count negative = 0;
    // Those that add up to zero or to a small, plain share of the diagonal, as a differential operator's do.
    Count smooth = 0;
    // The diagonal, in the rows that it does not dominate by far.
    LeastAndMost<double> coupled;

    HEADRACE_HD void operator+=(const RowSums& other) {
      negative += other.negative;
      smooth += other.smooth;
      coupled += other.coupled;
    }
  };

  // Each row's diagonal less the magnitudes of its other entries.
  struct Dominance {
    DeviceInput<double> margins;
    double least_share;
  };

  // The matrix outlives this.
  explicit Structure(const MatrixPart& matrix) : matrix_(matrix) {}

  const MatrixPart& matrix() const { return matrix_; }
  const Components& components();
  // Null unless it has been asked for.
  const NullSpace* found_null_space() const { return null_space_ ? &*null_space_ : nullptr; }
  // Of constant vectors. For an unsymmetric matrix they say nothing of which b are consistent.
  const NullSpace& null_space();
  // The same, or null for such a matrix.
  const NullSpace* symmetric_null_space();
  // As it would be but for the rounding of single precision.
  NullSpace rounded_null_space();

  // Whether no entry off the diagonal has the diagonal's sign, and no row adds up to the other sign. That is
  // diffusion on a graph.
  bool is_diffusion();
  // Whether the signs leave room for no null vector that `symmetric_null_space` lacks. Another that seems to
  // be one then belongs to a link too weak for double precision.
  bool has_only_constant_null_vectors();
  // Whether most rows nearly annihilate a constant. A shift towards an eigenvalue spoils that.
  bool is_differential();
  // The ratio of the diagonal's extremes, penalties and identity rows aside.
  double contrast();
  // Whether some rows are tied to the ground by weak links alone. Each of the `block` unknowns of a node is
  // looked at apart, since a part may be held in one direction and free in another. `places`
  // numbers the rows node by node, or is null where they are so. Only the first call's arguments count.
  bool has_floating_region(int block, const Index* places);
  // Null unless the diagonal dominates every row.
  const Dominance* dominance();

  // Whether the next two differ from the diagonal's magnitude.
  bool has_light_diagonal();
  // The diagonal's magnitude or the sum of the others', whichever is larger, so that a tiny diagonal entry
  // gives its row no undue weight.
  const double* row_norms();
  // The diagonal's magnitude, or the row's norm where that entry is mere rounding.
  const double* jacobi_scales();
  // How widely the scales of the rows and the columns may differ.
  double scale_spread();

 private:
  const RowSums& row_sums();
  void measure_rows();

  const MatrixPart& matrix_;
  std::optional<RowSums> row_sums_;
  Buffer<double> sums_;
  std::unique_ptr<Components> components_;
  std::optional<NullSpace> null_space_;
  std::optional<bool> has_floating_region_;

  bool is_measured_ = false;
  std::optional<Dominance> dominance_;
  // Empty where they are the diagonal's.
  Buffer<double> row_norms_;
  Buffer<double> jacobi_scales_;
  double most_norm_over_diagonal_ = 1;
};

}  // namespace headrace
