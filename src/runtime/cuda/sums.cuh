// Sums over a warp, a block and a grid, each in a fixed order.
#pragma once

#include "runtime/cuda/launch.cuh"

namespace headrace::gpu {

// The sum over each aligned group of `lanes` threads, a power of two, in all of them.
__device__ __forceinline__ double group_sum(double value, int lanes = warp_size) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(whole_warp, value, distance);
  }
  return value;
}

// Warp n gets the block's sum of values[n]. The block has at least N warps, and passes a barrier before it
// calls this again.
template <int N>
__device__ __forceinline__ double block_sums(const double (&values)[N]) {
  __shared__ double warp_sums[N][warp_size];
  const unsigned warp = threadIdx.x / warp_size;
  const unsigned lane = threadIdx.x % warp_size;
#pragma unroll
  for (int n = 0; n < N; ++n) {
    const double sum = group_sum(values[n]);
    if (lane == 0) warp_sums[n][warp] = sum;
  }
  __syncthreads();
  if (warp >= N) return 0;
  return group_sum(lane < blockDim.x / warp_size ? warp_sums[warp][lane] : 0);
}

// Writes the grid's sums of `values` to results[0..N). Whichever block arrives last adds up all the blocks'
// sums.
template <int N>
__device__ __forceinline__ void grid_sums(const double (&values)[N], SumScratch scratch, double* results) {
  static_assert(N <= SumScratch::max_sums);
  __shared__ bool is_last;
  const unsigned warp = threadIdx.x / warp_size;
  const bool holds_a_sum = warp < N && threadIdx.x % warp_size == 0;

  const double own = block_sums(values);
  if (holds_a_sum) scratch.block_sums[warp * gridDim.x + blockIdx.x] = own;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    // The count wraps to zero, ready for the next kernel.
    is_last = atomicInc(scratch.arrivals, gridDim.x - 1) == gridDim.x - 1;
    if (is_last) __threadfence();
  }
  __syncthreads();
  if (!is_last) return;

  double totals[N] = {};
#pragma unroll 4
  for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x) {
#pragma unroll
    for (int n = 0; n < N; ++n) totals[n] += __ldcg(&scratch.block_sums[n * gridDim.x + block]);
  }
  const double total = block_sums(totals);
  if (holds_a_sum) results[warp] = total;
}

}  // namespace headrace::gpu
