// The vector steps stream at the memory's speed: each thread takes two rows at a time, in 16-byte accesses.
#include "runtime/cuda/sums.cuh"
#include "solve/krylov/fast_cg/steps.hpp"

namespace headrace::gpu {
namespace {

constexpr int step_threads = 512;

__device__ __forceinline__ double2* pairs(double* vector) { return reinterpret_cast<double2*>(vector); }
__device__ __forceinline__ const double2* pairs(const double* vector) {
  return reinterpret_cast<const double2*>(vector);
}

__global__ void __launch_bounds__(step_threads)
    update_residual_kernel(CgVectors v, CgScalars scalars, SumScratch scratch) {
  wait_for_previous_kernel();
  const CgState state = *scalars.state;
  const double alpha = state.step_length(scalars.sums->curvature);
  if (!state.is_running()) return;

  // From the end, where the product stopped and the cache still holds q. The next step starts where this one
  // ends.
  ResidualSums sums;
  for (Count i = v.rows / 2 - 1 - thread_in_grid(); i >= 0; i -= threads_in_grid()) {
    const double2 u = pairs(v.u)[i];
    const double2 q = __ldcs(pairs(v.q) + i);
    const double2 scale = __ldcs(pairs(v.row_scales) + i);
    pairs(v.u)[i] = {v.diagonal.update_row(u.x, q.x, scale.x, alpha, sums),
                     v.diagonal.update_row(u.y, q.y, scale.y, alpha, sums)};
  }
  if (const Count i = v.rows - 1; v.rows % 2 != 0 && thread_in_grid() == 0) {
    v.u[i] = v.diagonal.update_row(v.u[i], v.q[i], v.row_scales[i], alpha, sums);
  }
  static_assert(sizeof sums == 3 * sizeof(double));
  grid_sums<3>({sums.rho, sums.squares.plain, sums.squares.scaled}, scratch,
               reinterpret_cast<double*>(&scalars.sums->residual));
}

__global__ void __launch_bounds__(step_threads)
    update_direction_kernel(CgVectors v, const double* preconditioned, CgScalars scalars) {
  wait_for_previous_kernel();
  CgState state = *scalars.state;
  const CgSums sums = *scalars.sums;
  IterationRecord record;
  const bool counts = state.is_running() &&
                      state.advance(sums.curvature, state.step_length(sums.curvature), sums.residual, record);
  if (thread_in_grid() == 0) {
    *scalars.next_state = state;
    *scalars.record = record;
  }
  if (!counts) return;

  for (Count i = thread_in_grid(); i < v.rows / 2; i += threads_in_grid()) {
    const double2 x = __ldcs(pairs(v.x) + i);
    const double2 p = pairs(v.p)[i];
    const double2 z = pairs(preconditioned)[i];
    pairs(v.x)[i] = {fma(record.alpha, p.x, x.x), fma(record.alpha, p.y, x.y)};
    pairs(v.p)[i] = {fma(record.beta, p.x, z.x), fma(record.beta, p.y, z.y)};
  }
  if (const Count i = v.rows - 1; v.rows % 2 != 0 && thread_in_grid() == 0) {
    v.x[i] = fma(record.alpha, v.p[i], v.x[i]);
    v.p[i] = fma(record.beta, v.p[i], preconditioned[i]);
  }
}

class Steps final : public CgSteps {
 public:
  explicit Steps(Device& device) : device_(device), scratch_(cuda_device(device).sum_scratch()) {}

  void update_residual(const CgVectors& vectors, const CgScalars& scalars) const override {
    launch(device_, update_residual_kernel, {step_threads}, vectors.rows / 2, vectors, scalars, scratch_);
  }

  void update_solution_and_direction(const CgVectors& vectors, const double* z,
                                     const CgScalars& scalars) const override {
    launch(device_, update_direction_kernel, {step_threads}, vectors.rows / 2, vectors, z, scalars);
  }

 private:
  Device& device_;
  SumScratch scratch_;
};

}  // namespace

std::unique_ptr<CgSteps> make_cg_steps(Device& device) { return std::make_unique<Steps>(device); }

}  // namespace headrace::gpu
