// The stop rule `accurate`: takes an x whose residual is small on to one whose error is.
//
// Where a bound on the error can be had, the residual falls until that is met. Otherwise precise refinement
// finds the error. Where its steps do not shrink, the matrix is singular to working precision, and x stands
// only if that is a null space with a gap above it.
#pragma once

#include "solve/check/check.hpp"
#include "solve/check/error_bounds.hpp"
#include "solve/check/shifted_factors.hpp"

namespace headrace {

// The error that `converged` allows, over rtol.
inline constexpr double error_over_rtol = 100;

// What a bound on the error says of an x whose residual has met the tolerance.
struct Assessment {
  bool is_met = false;
  // Otherwise, by how much the residual should fall; 0 where no bound can be had or met.
  double reduction = 0;
  bool was_stopped = false;
};

// It holds for one set of values. All of it is collective.
class Verifier {
 public:
  // `matrix` is null for a user's operator, and otherwise outlives this.
  explicit Verifier(const MatrixPart* matrix);

  // Null for a user's operator.
  Structure* structure() { return structure_.get(); }
  void forget_preconditioner() { bounds_.forget_preconditioner(); }

  // After `refine`. Where that has come near enough, this decides the ending and sets the error.
  void verify(const Engine& engine, const SolveOptions& options, Column& column,
              std::optional<Residual> residual);
  // The quick part of that, which runs no correction. Sets the error where it is met, and may change the
  // residual. `z` is M^-1 r, or null.
  Assessment assess(const Engine& engine, const SolveOptions& options, Column& column, Residual& residual,
                    const double* z);

  // Spent on what serves later solves too, since the last call.
  double take_setup_seconds() { return std::exchange(setup_seconds_, 0); }

 private:
  Ending decide(const Check& check, std::optional<Residual> residual);
  Assessment assess_by_bound(const Check& check, Residual& residual, const double* z);
  // Returns false where the monitor stopped it.
  bool probe(const Check& check);
  // Nothing where no bound can be had or met.
  std::optional<Ending> meet_bound(const Check& check, std::optional<Residual> known);
  // Whether `shifted_` holds factors.
  bool has_gap(const Engine& engine, bool defies_refinement);
  Ending choose_among_solutions(const Check& check);

  std::unique_ptr<Structure> structure_;
  ErrorBounds bounds_;
  double setup_seconds_ = 0;
  // Once a solve has shown a null space that is not of constants.
  bool is_singular_ = false;
  bool was_gap_sought_ = false;
  std::unique_ptr<ShiftedFactors> shifted_;
};

// Collective. Sets the error where `verify` has not, from what the iterations have met.
void estimate_error(const Engine& engine, Column& column);
// The same for columns that have converged, which share a pass over exact factors.
void estimate_errors(const Engine& engine, std::span<Column* const> columns);

}  // namespace headrace
