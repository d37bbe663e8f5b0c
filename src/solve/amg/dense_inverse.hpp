// The coarsest level's exact solve, as one dense product. It is held and applied in double precision, since
// the coarsest matrix has the whole system's condition in its few smallest eigenvalues.
#pragma once

#include "solve/amg/level_matrix.hpp"
#include "solve/amg/reach.hpp"
#include "sparse/sweep.hpp"

namespace headrace::amg {

// y = A^-1 D x for the smoother's diagonal D. Where A is singular, an unknown of each null vector is held at
// zero.
class DenseInverse final : public SweepOperator {
 public:
  DenseInverse(Device& device, const LevelView& level, const double* masses);

  void sweep(const Sweep& sweep) const override;
  std::size_t bytes() const override { return inverse_.bytes(); }
  const Reach& reach() const { return reach_; }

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
