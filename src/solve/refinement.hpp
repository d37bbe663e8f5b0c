// Drives a method until the true residual meets the stop rule.
//
// The method's running residual drifts from the true one. So each run solves for a correction to the best x
// so far, and only a recomputed residual decides. Where that falls short, another run starts from it.
#pragma once

#include "solve/run.hpp"

namespace headrace {

// One right-hand side, as it passes from attempt to attempt.
struct Column {
  Column(const System& system, const double* b) : problem(system, b), x(system.device, system.rows) {}

  ScaledProblem problem;
  // The best solution so far, if `has_x`.
  Buffer<double> x;
  bool has_x = false;
  // Both suggest more solves with the same values.
  bool has_guess = false;
  bool is_one_of_many = false;
  // Above 1 for the smaller half of a complex b. What is rounding, or too small to hold, is judged by the
  // whole.
  double whole_over_half = 1;
  // Whether a head start has met the stop rule, and left the outcome so.
  bool is_settled = false;
  // The selection's choice when the column last ran, and its iterations before that.
  Count choice = 0;
  Count first_iteration = 0;
  Outcome outcome;
};

// b - A x for a column's x, and its norms.
struct Residual {
  Buffer<double> r;
  TrueResidual size;
};

// Returns the residual that it converged with, where the stop rule goes on to check x.
std::optional<Residual> refine(const Engine& engine, const SolveOptions& options, Column& column);

// Puts the residual of the column's x in `r`, which may hold its product already. A wild guess is dropped for
// zero.
TrueResidual starting_residual(const System& system, const Tracker& tracker, Column& column, double* r,
                               bool has_product = false);
void note_residual(const Tracker& tracker, const TrueResidual& residual, Outcome& outcome);
// Whether it is as small as any method would make it.
bool is_rounding(const Tracker& tracker, const TrueResidual& residual);

// Sets the outcome's residuals from column.x. Returns whether they meet the stop rule's tests of them.
bool remeasure(const System& system, const SolveOptions& options, Column& column);
// For a caller whose x is in single precision. Sets the outcome's residuals anew.
void round_to_single(const System& system, Column& column);

Residual residual_of(const System& system, const Column& column);
ResidualNorms relative_residual(const System& system, const Column& column);
// The test of the plain norm alone.
bool meets_rtol(const SolveOptions& options, const ScaledProblem& problem, const TrueResidual& residual);

}  // namespace headrace
