// The arithmetic of conjugate gradients, for one row and for the scalars. Every back end runs this code.
#pragma once

#include <cmath>
#include <limits>

#include "solve/krylov/krylov.hpp"

namespace headrace {

struct ResidualSums {
  double rho = 0;  // r.z
  ResidualNorms squares;

  HEADRACE_HD void operator+=(const ResidualSums& other) {
    rho += other.rho;
    squares.plain += other.squares.plain;
    squares.scaled += other.squares.scaled;
  }
};

struct CgState {
  KrylovStop stop = KrylovStop::running;
  Count iterations = 0;
  double rho = 0;
  double smallest_rho = std::numeric_limits<double>::max();
  // Only its sign matters: a negative definite matrix is as good as a positive one.
  double last_curvature = 0;
  StopTargets squared_targets;

  HEADRACE_HD bool is_running() const { return stop == KrylovStop::running; }

  // Alpha, from the curvature p.Ap. Zero where the step must not be taken.
  HEADRACE_HD double step_length(double curvature) const {
    const bool keeps_sign = curvature > 0 ? last_curvature >= 0 : curvature < 0 && last_curvature <= 0;
    return keeps_sign ? rho / curvature : 0;
  }

  // Ends an iteration. Returns whether it counts; x and p must be left alone if not.
  HEADRACE_HD bool advance(double curvature, double alpha, const ResidualSums& sums,
                           IterationRecord& record) {
    record = {alpha, sums.rho / rho, sums.squares};
    const bool is_finite = std::isfinite(curvature) && std::isfinite(sums.rho) &&
                           std::isfinite(sums.squares.plain) && std::isfinite(sums.squares.scaled);
    if (!is_finite || alpha == 0) {
      stop = is_finite ? KrylovStop::indefinite : KrylovStop::overflowed;
      return false;
    }
    ++iterations;
    smallest_rho = smaller(smallest_rho, std::fabs(rho));
    rho = sums.rho;
    last_curvature = curvature;
    if (squared_targets.are_met_by(sums.squares)) {
      stop = KrylovStop::reached;
    } else if (record.beta <= 0) {
      stop = KrylovStop::indefinite;
    } else if (std::fabs(rho) * unit_roundoff > smallest_rho) {
      stop = KrylovStop::diverged;
    }
    return true;
  }
};

// "No preconditioner" is M = a power of two, which gives the same iterates as M = 1.
struct DiagonalPreconditioner {
  // M is the row's scale if so, and otherwise `uniform`, a power of two.
  bool is_jacobi = false;
  double uniform = 1;
  double inverse_uniform = 1;
  NormWeights weights;

  // The identity, where the system's preconditioner is not diagonal.
  static DiagonalPreconditioner of(const System& system) {
    const Fusion fusion = system.preconditioner->fusion();
    const double uniform = fusion == Fusion::none ? 1 : system.typical_scale;
    return {fusion == Fusion::row_scales, uniform, 1 / uniform};
  }

  HEADRACE_HD double solve(double r, double row_scale) const {
    return is_jacobi ? r / row_scale : r * inverse_uniform;
  }

  // r -= alpha q, for one row, of which u = r / M is stored. Returns the new u.
  HEADRACE_HD double update_row(double u, double q, double row_scale, double alpha,
                                ResidualSums& sums) const {
    u -= alpha * solve(q, row_scale);
    const double r = u * (is_jacobi ? row_scale : uniform);
    const double plain = r * weights.plain;
    const double scaled = (is_jacobi ? u : r / row_scale) * weights.scaled;
    sums += {r * u, {plain * plain, scaled * scaled}};
    return u;
  }
};

}  // namespace headrace
