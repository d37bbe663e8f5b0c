// The coarsest level's exact solve, as one dense product. It is held and applied in double precision, since
// the coarsest matrix has the whole system's condition in its few smallest eigenvalues.
#pragma once

#include "solve/amg/parts.hpp"

namespace headrace::amg {

// Where A is singular, an unknown of each null vector is held at zero. The level is on one part.
class DenseInverse final : public CoarsestSolver {
 public:
  // Inverting this many rows takes about as long as setting up one more level.
  static constexpr Count most_rows = 160;

  DenseInverse(Device& device, const LevelView& level, const double* masses);

  void sweep(const Sweep& sweep) const override;
  std::size_t bytes() const override { return inverse_.bytes(); }
  Reach reach() const override { return reach_; }

 private:
  Device& device_;
  Count rows_;
  Buffer<double> inverse_;
  Reach reach_;
};

// Replaces an n x n matrix by its inverse, with no pivoting, leaving out the pivots that are null for their
// mass.
Reach invert(double* matrix, Count n, const double* masses, double null_share);

}  // namespace headrace::amg
