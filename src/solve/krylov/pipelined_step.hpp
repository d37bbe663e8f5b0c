// The one pass over the vectors in an iteration of pipelined_cg.cpp.
#pragma once

#include "solve/krylov/one_sum_scalars.hpp"

namespace headrace {

// Moves all vectors on by one iteration if so, and forms the next reduction's terms.
template <bool Moves>
struct PipelinedStep : OneSumStep {
  static constexpr int sums = OneSumScalars::sum_count;
  double *x, *r, *w, *m, *n, *p, *ap, *z;
  const double* row_scales;
  DiagonalPreconditioner diagonal;

  HEADRACE_HD void operator()(Count row, Count i, double* totals) const {
    const double scale = row_scales[row];
    double own_r = r[i];
    double own_w = w[i];
    if constexpr (Moves) {
      // All loads come first, since the compiler cannot tell that the stores leave them alone.
      const double own_z = n[i] + beta * z[i];
      const double own_ap = own_w + beta * ap[i];
      const double own_p = diagonal.solve(own_r, scale) + beta * p[i];
      x[i] += alpha * own_p;
      z[i] = own_z;
      ap[i] = own_ap;
      p[i] = own_p;
      r[i] = own_r -= alpha * own_ap;
      w[i] = own_w -= alpha * own_z;
    }
    m[i] = diagonal.solve(own_w, scale);

    const double u = diagonal.solve(own_r, scale);
    const double plain = own_r * weights.plain;
    const double scaled = (diagonal.is_jacobi ? u : own_r / scale) * weights.scaled;
    totals[0] += own_r * u;
    totals[1] += plain * plain;
    totals[2] += scaled * scaled;
    totals[3] += own_w * u;
  }
};

namespace cpu {

// `stream_columns` for one column, with the widest vector instructions.
void stream_pipelined(Device& device, Count rows, PipelinedStep<true> step, double* results);

}  // namespace cpu
}  // namespace headrace
