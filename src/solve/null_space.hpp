// The null vectors of a pure Neumann problem or a graph's Laplacian: a constant on each connected part whose
// rows all add up to zero. An empty row is such a part. A x = b has a solution only if b adds up to zero on
// each.
#pragma once

#include <unordered_map>
#include <vector>

#include "distributed/matrix_part.hpp"

namespace headrace {

// The part on which b is furthest from consistent.
struct Inconsistency {
  // Its lowest row, in the user's numbering.
  Count row = 0;
  Count rows = 0;
  // |the sum of b| over the sum of |b|, there.
  double share = 0;
  Count parts = 0;
};

class NullSpace {
 public:
  // What rounding leaves of a sum that should be zero, as a share of the row's l1 norm: in double precision,
  // and in single precision or a file with seven digits.
  static constexpr double exact_sums = 1e-13;
  static constexpr double rounded_sums = 1e-6;

  // The matrix is symmetric, and outlives this. Both this and `project` are collective.
  NullSpace(const MatrixPart& matrix, double zero_row_sum);

  bool is_empty() const { return is_empty_; }
  // Subtracts each part's mean from the vector, which is in the solver's order on the host.
  Inconsistency project(std::vector<double>& b) const;

 private:
  void join_across(const Coupling& coupling);

  const MatrixPart& matrix_;
  bool is_empty_ = true;
  // Pieces are connected within these rows. A piece's lowest row, or -1 where it is not singular.
  std::vector<Index> piece_of_row_;
  // For the pieces that go on elsewhere, the lowest piece of all that they are connected to.
  std::unordered_map<Index, Address> labels_;
  std::vector<Index> user_rows_;
};

}  // namespace headrace
