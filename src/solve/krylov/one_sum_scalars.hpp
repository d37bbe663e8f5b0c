// The scalars of conjugate gradients with one reduction an iteration (Chronopoulos and Gear). With u = M^-1 r
// and w = A u, r.u and w.u are summed together, and the curvature p.Ap follows from a recurrence.
#pragma once

#include <cstddef>

#include "solve/krylov/cg_recurrence.hpp"
#include "solve/krylov/course.hpp"

namespace headrace {

struct OneSumScalars {
  static constexpr int sum_count = 4;

  Course course;
  // r.u and the residual's norms, and then w.u.
  ResidualSums sums;
  double delta = 0;

  CgState state;
  double curvature = 0;
  double alpha = 0;
  double beta = 0;

  HEADRACE_HD void take_first_step() {
    state.squared_targets = course.squared_targets;
    state.rho = sums.rho;
    curvature = delta;
    alpha = state.step_length(curvature);
  }

  HEADRACE_HD void take_next_step() {
    IterationRecord record;
    const bool counts = state.advance(curvature, alpha, sums, record);
    course.stop = state.stop;
    if (!counts) return;
    course.records[course.iterations++ % Course::max_batch] = record;
    beta = record.beta;
    curvature = delta - beta * sums.rho / alpha;
    alpha = state.step_length(curvature);
  }
};
static_assert(offsetof(OneSumScalars, delta) == offsetof(OneSumScalars, sums) + 3 * sizeof(double));

// A step's scalars.
struct OneSumStep {
  const OneSumScalars* scalars;
  double alpha = 0;
  double beta = 0;

  HEADRACE_HD bool begin() {
    alpha = scalars->alpha;
    beta = scalars->beta;
    return scalars->course.is_running();
  }
};

}  // namespace headrace
