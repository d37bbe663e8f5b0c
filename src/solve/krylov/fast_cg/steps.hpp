// The fused vector steps of conjugate gradients, written once for each chip. They only queue their work, read
// their scalars from device memory, and do nothing once the iteration has stopped.
#pragma once

#include <memory>

#include "runtime/device.hpp"
#include "solve/krylov/cg_recurrence.hpp"

namespace headrace {

struct CgVectors {
  Count rows;
  double* x;
  // r / M for the diagonal M, from which r is recovered. That saves a pass over memory.
  double* u;
  double* p;
  double* q;
  const double* row_scales;
  DiagonalPreconditioner diagonal;
};

struct CgSums {
  double curvature = 0;
  ResidualSums residual;
};

// One iteration's scalars. It reads one state and writes another, so that no thread sees a half-written one.
struct CgScalars {
  const CgState* state;
  CgState* next_state;
  CgSums* sums;
  IterationRecord* record;
};

class CgSteps {
 public:
  virtual ~CgSteps() = default;

  // u -= alpha q / M, and the residual's sums. Reads u, q and D; writes u.
  virtual void update_residual(const CgVectors& vectors, const CgScalars& scalars) const = 0;
  // x += alpha p, p = z + beta p, and the next state. Reads x, p and z; writes x and p.
  virtual void update_solution_and_direction(const CgVectors& vectors, const double* z,
                                             const CgScalars& scalars) const = 0;
};

namespace cpu {
std::unique_ptr<CgSteps> make_cg_steps(Device& device);
}  // namespace cpu

namespace gpu {
std::unique_ptr<CgSteps> make_cg_steps(Device& device);
}  // namespace gpu

inline std::unique_ptr<CgSteps> make_cg_steps(Device& device) {
  if constexpr (with_cuda) {
    if (device.is_gpu()) return gpu::make_cg_steps(device);
  }
  return cpu::make_cg_steps(device);
}

}  // namespace headrace
