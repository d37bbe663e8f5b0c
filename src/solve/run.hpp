// One run of a method from zero, to targets for its running residual.
#pragma once

#include <limits>

#include "solve/tracker.hpp"

namespace headrace {

namespace direct {
class Factorisation;
}  // namespace direct

// One of the solver's attempts, ready to run.
struct Engine {
  const System& system;
  Method method;
  // May be null.
  ResidentCg* resident;
  // May be empty. It is given the iterations of this attempt, which began after `first_iteration`.
  SlownessTest is_too_slow;
  Count first_iteration = 0;
  // A run has stalled after this many iterations, or this many since its smallest residual.
  Count longest_run = std::numeric_limits<Count>::max();
  Count longest_plateau = std::numeric_limits<Count>::max();

  // The preconditioner, where it is exact factors of the present values.
  const direct::Factorisation* factors = nullptr;
  // Of any values.
  bool has_factors = false;
  // May be empty. Makes exact factors the next attempt, where they are allowed and cheap beside the
  // iterations so far, and returns whether it has.
  std::function<bool(Count iterations)> turn_to_factors;
};

// Nothing where the method is running or has reached its targets.
std::optional<Ending> ending_of(KrylovStop stop);

class Run {
 public:
  // Adds its iterations to `outcome`. All four outlive this.
  Run(const Engine& engine, const SolveOptions& options, const ScaledProblem& problem, Outcome& outcome);

  const Tracker& tracker() const { return tracker_; }
  // Where `iterate` and `replay` expect the residual to start from, and overwrite it.
  double* residual() const { return method_->residual().data(); }
  Buffer<double>& solution() { return method_->solution().buffer(); }

  // Starts anew from a residual with these norms. Returns why it stopped short of its targets.
  std::optional<Ending> iterate(const ResidualNorms& norms, bool is_first);

  // A run that broke down may have passed a far better x on its way. It gives the same bits when repeated, so
  // going back there costs time on failure alone, and no memory.
  bool has_passed_its_best() const;
  void replay();

 private:
  std::optional<Ending> follow();

  const Engine& engine_;
  const SolveOptions& options_;
  Outcome& outcome_;
  Tracker tracker_;
  std::unique_ptr<Krylov> method_;
  Start start_;
  std::optional<Ending> ending_;
};

}  // namespace headrace
