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
  Outcome outcome;
};

// b - A x for a column's x, and its norms.
struct Residual {
  Buffer<double> r;
  TrueResidual size;
};

// Returns the residual that it converged with, where the stop rule goes on to check x.
std::optional<Residual> refine(const Engine& engine, const SolveOptions& options, Column& column);

// A first run of conjugate gradients on up to max_vectors columns in step. It leaves each to be refined, and
// returns false where the monitor stopped it.
bool run_together(const Engine& engine, const SolveOptions& options, std::span<Column* const> columns);

// Sets the outcome's residuals from column.x. Returns whether they meet the stop rule's tests of them.
bool remeasure(const System& system, const SolveOptions& options, Column& column);
Residual residual_of(const System& system, const Column& column);
ResidualNorms relative_residual(const System& system, const Column& column);
// The test of the plain norm alone.
bool meets_rtol(const SolveOptions& options, const ScaledProblem& problem, const TrueResidual& residual);

}  // namespace headrace
