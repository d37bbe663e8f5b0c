// Smoothed aggregation multigrid as a preconditioner of a Matrix.
#pragma once

#include <memory>

#include "distributed/joined_rows.hpp"
#include "distributed/matrix_part.hpp"
#include "solve/amg/cycle.hpp"
#include "solve/amg/nodes.hpp"
#include "solve/preconditioning.hpp"

namespace headrace::amg {

// Definite and positive for a matrix that is definite, of either sign.
class Multigrid final : public Preconditioning {
 public:
  // The matrix has no zero on its diagonal, save in empty rows, and outlives this. Across parts all of it is
  // collective, and for one vector at a time.
  Multigrid(const MatrixPart& matrix, const Nodes& nodes, bool is_symmetric);

  void multiply(const Product& product) const override;
  std::size_t bytes() const override;

  std::string detail() const override;
  std::vector<MultigridLevel> levels() const override;
  // Follows the matrix's new values, with the same aggregates and interpolation. Unusable if it throws.
  void refresh();
  // Whether the matrix is no longer near a multiple of the one that the levels hold.
  bool has_drifted() const;
  // Whether the aggregates were made for the matrix's present values.
  bool is_of_present_values() const { return aggregated_version_ == matrix_.version; }
  // The ratio of the most to the least that a row has grown by since they were made.
  double growth_spread() const;
  // The most that a row has grown by beyond the values that the levels hold.
  double growth() const;
  const Reach& reach() const { return hierarchy_->reach(); }

  // Whether it has nodes such as a solid's, and only their translations to go by.
  bool lacks_rotations() const {
    return !has_vectors_ && (Nodes::has_rotations(block_, 2) || Nodes::has_rotations(block_, 3));
  }
  bool ignores_coordinates() const { return has_coordinates_ && !has_vectors_; }
  int block() const { return block_; }

 private:
  // Calls body(fine).
  template <class Body>
  void read_matrix(const Body& body);

  const MatrixPart& matrix_;
  Count aggregated_version_;
  // The last version of the values that the levels were found to fit.
  mutable Count fitting_version_;
  int block_;
  bool is_symmetric_;
  bool has_coordinates_;
  bool has_vectors_ = false;
  // Where the layout does not keep a node's unknowns in one block, the levels are built from a copy in the
  // user's order, and this maps the solver's rows to theirs.
  bool reads_layout_;
  const Index* level_rows_;
  std::optional<NodeCoupling> coupling_;
  // Brings D^-1 r near 1, and its inverse with the diagonal's sign.
  double input_scale_ = 1;
  double output_scale_ = 1;
  double heavy_diagonal_ = 0;
  // What the levels multiply their values by, and the scales of the rows that they hold, times that.
  double value_scale_ = 1;
  Buffer<float> row_scales_;
  // Those that the aggregates were made for, once the levels hold others.
  Buffer<float> first_row_scales_;
  std::unique_ptr<Hierarchy> hierarchy_;
  mutable std::unique_ptr<Cycle> cycle_;
};

}  // namespace headrace::amg
