// One step of iterative refinement from a precise residual. Each connected component is first scaled to the
// same size, so that a small one gets as many digits as a large one.
#pragma once

#include "solve/check/structure.hpp"
#include "solve/refinement.hpp"

namespace headrace {

// A backward error is |b - A x| over | |A| |x| + |b| |.
struct StepAim {
  double backward_error;
  // Whatever that asks, the residual is to fall by at least the first of these, and at most the second.
  double least_fall;
  double most_fall = unit_roundoff;
  bool seeks_null_vector = false;
};

struct PreciseStep {
  // Why its run stopped short.
  std::optional<Ending> failure;
  // Nothing where the residual was zero.
  std::optional<Buffer<double>> d;
  // Of d beside x + d, in the worst component.
  double size = 0;

  // The share of the residual that is left, and whether that is all that was asked of it.
  double left = 0;
  bool is_solved = true;
  // Of x; and of x + d before that is rounded, as a whole and row by row.
  double backward_error_before = 0;
  double backward_error = 0;
  double rowwise_backward_error = 0;
  // Whether the run was held up by a vector that A annihilates up to rounding.
  bool found_null_vector = false;

  void add_to(Column& column) const;
};

// Collective. `structure` is null for a user's operator. Leaves the column's x as it is.
PreciseStep find_precise_step(const Engine& engine, const SolveOptions& options, Structure* structure,
                              Column& column, const StepAim& aim);

}  // namespace headrace
