// The scalars of conjugate gradients with one reduction an iteration (Chronopoulos and Gear). With u = M^-1 r
// and w = A u, r.u and w.u are summed together, and the curvature p.Ap follows from a recurrence.
#pragma once

#include "solve/krylov/cg_recurrence.hpp"
#include "solve/krylov/run_log.hpp"
#include "solve/krylov/vector_steps.hpp"

namespace headrace {

struct OneSumScalars {
  // r.u and the residual's norms, and then w.u.
  static constexpr int sum_count = 4;
  static constexpr int delta_sum = 3;

  CgState state;
  double curvature = 0;
  double alpha = 0;
  double beta = 0;

  HEADRACE_HD void take_first_step(RunLog& log, ColumnSums sums) {
    state = {.rho = sums.at(0), .squared_targets = log.squared_targets};
    curvature = sums.at(delta_sum);
    alpha = state.step_length(curvature);
    beta = 0;
  }

  HEADRACE_HD void take_next_step(RunLog& log, ColumnSums sums) {
    IterationRecord record;
    const bool counts = state.advance(curvature, alpha, {sums.at(0), sums.squares()}, record);
    log.stop = state.stop;
    if (!counts) return;
    log.add(record);
    beta = record.beta;
    curvature = sums.at(delta_sum) - beta * sums.at(0) / alpha;
    alpha = state.step_length(curvature);
  }
};

// A step's scalars.
struct OneSumStep {
  const OneSumScalars* scalars;
  const RunLog* logs;
  double alpha = 0;
  double beta = 0;
  NormWeights weights = {};

  HEADRACE_HD bool begin(int column) {
    alpha = scalars[column].alpha;
    beta = scalars[column].beta;
    weights = logs[column].weights;
    return logs[column].is_running();
  }
};

}  // namespace headrace
