// Follows the running residual of one right-hand side through a run.
#pragma once

#include <functional>
#include <span>

#include "headrace/solver.hpp"
#include "solve/krylov/krylov.hpp"
#include "solve/outcome.hpp"
#include "solve/scaled_problem.hpp"

namespace headrace {

// Whether an attempt should give way, given its iterations so far and a forecast of those left.
using SlownessTest = std::function<bool(Count iterations, double iterations_left)>;

Count iteration_limit(const SolveOptions& options);

class Tracker {
 public:
  // Adds the iterations and their history to `outcome`.
  Tracker(const ScaledProblem& problem, const SolveOptions& options, Outcome& outcome);

  const StopTargets& targets() const { return targets_; }
  ResidualNorms relative(const ResidualNorms& norms) const { return problem_.relative(norms); }
  // The smallest rtol that the norms would meet.
  double reached_by(const ResidualNorms& norms) const;

  // Returns the targets of a run from this residual.
  StopTargets start_run(const ResidualNorms& residual, bool is_first);
  // Of a run that is to bring both its norms down by this factor.
  StopTargets start_reduction(const ResidualNorms& residual, double reduction);
  void add(std::span<const IterationRecord> records);
  // For conjugate gradients' records alone.
  void note_spectrum();

  // After how many iterations the run's residual was smallest, and how many it has had.
  Count best_iteration() const { return best_iteration_; }
  Count iterations() const { return std::ssize(records_); }
  double iterations_left() const;
  // How many to queue before the next look: a GPU passes over those beyond the stop, but not for free.
  Count next_batch() const;

 private:
  const ScaledProblem& problem_;
  const SolveOptions& options_;
  Outcome& outcome_;
  StopTargets targets_;
  StopTargets run_targets_;
  std::vector<IterationRecord> records_;
  // After each iteration, the least factor by which the residual has missed the run's targets.
  std::vector<double> misses_;
  Count best_iteration_ = 0;
  double best_ = 0;
};

}  // namespace headrace
