// Smoothed aggregation multigrid as a preconditioner of a Matrix.
#pragma once

#include <memory>

#include "solve/amg/cycle.hpp"
#include "solve/amg/finest_level.hpp"
#include "solve/precond/approximate_inverse.hpp"

namespace headrace::amg {

// Definite and positive for a matrix that is definite, of either sign.
class Multigrid final : public ApproximateInverse {
 public:
  // The system has entries, with no zero on their diagonal save in empty rows.
  Multigrid(const System& system, const Nodes& nodes, bool is_symmetric, const Recipe& recipe);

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

  const FinestLevel& finest() const { return finest_; }

 private:
  // Where the near-null vectors come from.
  enum class Source { constants, given_vectors, coordinates, mended_coordinates, matrix };

  const Cycle& cycle_for(int width) const;
  // Sets what depends on the size of the values.
  FinestLevel::Values read_matrix();
  NearNull given_near_null(const ExactLevel& level, const Nodes& nodes);
  // Builds the levels again, on rotations that it finds, where that pays.
  void add_rotations(const ExactLevel& level, const Recipe& recipe);

  const MatrixPart& matrix_;
  Count aggregated_version_;
  // The last version of the values that the levels were found to fit.
  mutable Count fitting_version_;
  FinestLevel finest_;
  bool has_coordinates_;
  bool has_misfit_coordinates_ = false;
  Source source_ = Source::constants;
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
