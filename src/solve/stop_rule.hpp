// When a residual is small enough, for the host and the kernels alike.
#pragma once

#include <cmath>

#include "runtime/portable.hpp"

namespace headrace {

inline constexpr double unit_roundoff = 0x1p-53;

// Of r and of r / D. Their terms are first multiplied by NormWeights.
struct ResidualNorms {
  double plain = 0;
  double scaled = 0;
};

inline bool is_finite(const ResidualNorms& norms) {
  return std::isfinite(norms.plain) && std::isfinite(norms.scaled);
}

// Powers of two that bring the entries of b and of b / D near 1, so that no square overflows or vanishes.
struct NormWeights {
  double plain = 1;
  double scaled = 1;
};

struct StopTargets {
  // Either the plain norm is within `absolute`, or each is within its own target.
  double absolute = 0;
  double plain = 0;
  double scaled = 0;

  HEADRACE_HD bool are_met_by(const ResidualNorms& norms) const {
    return norms.plain <= absolute || (norms.plain <= plain && norms.scaled <= scaled);
  }

  // For testing squared norms, which saves the kernels their square roots.
  StopTargets squared() const { return {absolute * absolute, plain * plain, scaled * scaled}; }
};

}  // namespace headrace
