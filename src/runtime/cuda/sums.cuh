// Sums over a warp, a block and a grid, each in a fixed order.
#pragma once

#include "runtime/cuda/launch.cuh"

namespace headrace::gpu {

// The sum over each aligned group of `lanes` threads, of those whose lanes are the same modulo `period`. Both
// are powers of two.
template <class Real>
__device__ __forceinline__ Real periodic_sum(Real value, int period, int lanes = warp_size) {
  for (int distance = lanes / 2; distance >= period; distance /= 2)
    value += __shfl_xor_sync(whole_warp, value, distance);
  return value;
}

// The sum over each aligned group of `lanes` threads, a power of two, in all of them.
__device__ __forceinline__ double group_sum(double value, int lanes = warp_size) {
  return periodic_sum(value, 1, lanes);
}

// A lane keeps one of two sums and hands the other to the lane `distance` away.
__device__ __forceinline__ double keep_one(double low, double high, int distance) {
  const bool keeps_high = (threadIdx.x & distance) != 0;
  return (keeps_high ? high : low) + __shfl_xor_sync(whole_warp, keeps_high ? low : high, distance);
}

// Warp n gets the block's sum of values[n]. The block has at least N warps, and passes a barrier before it
// calls this again.
template <int N>
__device__ __forceinline__ double block_sums(const double (&values)[N]) {
  static_assert(N == 1 || N == 3 || N == 4);
  __shared__ double warp_sums[N][warp_size];
  const unsigned warp = threadIdx.x / warp_size;
  const unsigned lane = threadIdx.x % warp_size;
  double sum = 0;
  if constexpr (N == 1) {
    sum = group_sum(values[0]);
  } else {
    // Each quarter of the warp ends with one of the sums, in 6 shuffles rather than 15.
    sum = group_sum(
        keep_one(keep_one(values[0], values[2], 16), keep_one(values[1], N == 4 ? values[N - 1] : 0, 16), 8),
        8);
  }
  if (lane % 8 == 0 && lane / 8 < N) warp_sums[lane / 8][warp] = sum;
  __syncthreads();
  if (warp >= N) return 0;
  return group_sum(lane < blockDim.x / warp_size ? warp_sums[warp][lane] : 0);
}

// For all of a block's threads, once they have written its sums. The last block then sees those of the
// others.
__device__ __forceinline__ bool arrives_last(SumScratch scratch) {
  __shared__ bool is_last;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    // The count wraps to zero, ready for the next kernel.
    is_last = atomicInc(scratch.arrivals, gridDim.x - 1) == gridDim.x - 1;
    if (is_last) __threadfence();
  }
  __syncthreads();
  return is_last;
}

// Writes the grid's sums of `values` to results[0..N). Whichever block arrives last adds up all the blocks'
// sums.
template <int N>
__device__ __forceinline__ void grid_sums(const double (&values)[N], SumScratch scratch, double* results) {
  static_assert(N <= SumScratch::max_sums);
  const unsigned warp = threadIdx.x / warp_size;
  const bool holds_a_sum = warp < N && threadIdx.x % warp_size == 0;

  const double own = block_sums(values);
  if (holds_a_sum) scratch.block_sums[warp * gridDim.x + blockIdx.x] = own;
  if (!arrives_last(scratch)) return;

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
