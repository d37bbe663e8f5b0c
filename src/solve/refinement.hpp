// Drives conjugate gradients until the true residual meets the stop rule.
//
// The method's running residual drifts from the true one. So each run solves for a correction to the best x
// so far, and only a recomputed residual decides. Where that falls short, another run starts from it.
#pragma once

#include <optional>
#include <vector>

#include "headrace/solver.hpp"
#include "solve/cg.hpp"
#include "solve/scaled_problem.hpp"

namespace headrace {

enum class Ending { converged, limit, monitor, stagnated, indefinite, diverged, overflowed };

struct Outcome {
  Ending ending = Ending::converged;
  Count iterations = 0;
  // The true norms relative to b's, and the smallest rtol that they would meet.
  ResidualNorms relative;
  double reached = 0;
  // The same by the running residual, at the last iteration.
  double running = 1;
  std::vector<double> history;
  std::optional<double> condition;
};

// `x` holds the guess if there is one, and receives the best solution.
Outcome refine(const System& system, const ScaledProblem& problem, ResidentCg* resident, Buffer<double>& x,
               bool has_guess, const SolveOptions& options);

}  // namespace headrace
