// Sums over a grid whose threads take turns with a few columns, in a fixed order.
#pragma once

#include "runtime/cuda/sums.cuh"

namespace headrace::gpu {

// Thread t belongs to the group t % groups, a power of two. The sum of values[n] over group g goes to
// results[n * n_stride + g * g_stride]; those places are the first N * groups, a warp's count at most.
// Whichever block arrives last adds up all the blocks' sums.
template <int N>
__device__ __forceinline__ void grid_group_sums(const double (&values)[N], int groups, int n_stride,
                                                int g_stride, SumScratch scratch, double* results) {
  __shared__ double warp_sums[warp_size][warp_size];
  const int warp = threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  const int count = N * groups;
  const auto sum_of_warps = [&] {
    double sum = 0;
    for (unsigned w = 0; w < blockDim.x / warp_size; ++w) sum += warp_sums[w][lane];
    return sum;
  };
#pragma unroll
  for (int n = 0; n < N; ++n) {
    const double sum = periodic_sum(values[n], groups);
    if (lane < groups) warp_sums[warp][n * n_stride + lane * g_stride] = sum;
  }
  __syncthreads();
  if (threadIdx.x < count) scratch.block_sums[blockIdx.x * count + lane] = sum_of_warps();
  if (!arrives_last(scratch)) return;

  const int period = 1 << (32 - __clz(count - 1));
  const int place = lane & (period - 1);
  double total = 0;
#pragma unroll 4
  for (unsigned block = threadIdx.x / period; place < count && block < gridDim.x;
       block += blockDim.x / period)
    total += __ldcg(&scratch.block_sums[block * count + place]);
  warp_sums[warp][lane] = periodic_sum(total, period);
  __syncthreads();
  if (threadIdx.x < count) results[lane] = sum_of_warps();
}

}  // namespace headrace::gpu
