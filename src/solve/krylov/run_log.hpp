// How one column's run is going: its records, and the test of each residual.
#pragma once

#include <cmath>
#include <limits>

#include "solve/krylov/krylov.hpp"

namespace headrace {

struct RunLog {
  static constexpr int max_batch = 32;
  // A run has stalled when it gains under 1% for twice its age, or for this many iterations if that is
  // longer.
  static constexpr Count least_patience = 300;

  KrylovStop stop = KrylovStop::running;
  Count iterations = 0;
  StopTargets squared_targets;
  NormWeights weights;
  double lowest = std::numeric_limits<double>::max();
  Count last_gain = 0;
  // Iteration i's is at i % max_batch.
  IterationRecord records[max_batch];

  HEADRACE_HD bool is_running() const { return stop == KrylovStop::running; }

  HEADRACE_HD void add(const IterationRecord& record) { records[iterations++ % max_batch] = record; }

  // Conjugate gradients have tests of their own.
  HEADRACE_HD void end_iteration(const ResidualNorms& squares) {
    if (!std::isfinite(squares.plain) || !std::isfinite(squares.scaled)) {
      stop = KrylovStop::overflowed;
      return;
    }
    add({0, 0, squares});
    if (squares.scaled < 0.98 * lowest) {
      lowest = squares.scaled;
      last_gain = iterations;
    }
    if (squared_targets.are_met_by(squares)) {
      stop = KrylovStop::reached;
    } else if (squares.scaled * unit_roundoff * unit_roundoff > lowest) {
      stop = KrylovStop::diverged;
    } else if (iterations - last_gain > larger(least_patience, 2 * last_gain)) {
      stop = KrylovStop::stalled;
    }
  }
};

}  // namespace headrace
