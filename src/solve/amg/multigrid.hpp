// Smoothed aggregation multigrid as a preconditioner of a Matrix.
#pragma once

#include <memory>

#include "distributed/joined_rows.hpp"
#include "distributed/matrix_part.hpp"
#include "solve/amg/cycle.hpp"
#include "solve/amg/nodes.hpp"
#include "solve/precond/approximate_inverse.hpp"

namespace headrace::amg {

// Definite and positive for a matrix that is definite, of either sign.
class Multigrid final : public ApproximateInverse {
 public:
  // The system has entries, with no zero on their diagonal save in empty rows.
  Multigrid(const System& system, const Nodes& nodes, bool is_symmetric, Recipe recipe);

  void apply(const Product& product) const override;
  std::optional<NarrowPorts> narrow_ports(int width) const override;
  std::size_t bytes() const override;

  std::string detail() const override;
  std::vector<MultigridLevel> levels() const override;
  std::string advice(bool was_slow) const override;

  // Keeps the aggregates and the interpolation. Unusable if it throws.
  bool follow_values(Reuse reuse) override;
  // Whether the matrix is no longer near a multiple of the one that the levels hold.
  bool has_drifted() const;
  // Whether the aggregates were made for the matrix's present values.
  bool is_of_present_values() const { return aggregated_version_ == matrix_.version; }
  // The ratio of the most to the least that a row has grown by since they were made.
  double growth_spread() const;
  // The most that a row has grown by beyond the values that the levels hold.
  double growth() const;
  const Reach& reach() const { return hierarchy_->reach(); }

  int block() const { return block_; }

 private:
  const Cycle& cycle_for(int width) const;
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
  // Brings S^-1 r near 1, and its inverse with the diagonal's sign.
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
