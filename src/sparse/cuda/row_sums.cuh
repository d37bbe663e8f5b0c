// Adds up terms by row: the second half of a product whose entries were multiplied one a thread.
#pragma once

#include "runtime/cuda/sums.cuh"

namespace headrace::gpu {

// As many lanes to a row as the block can spare, up to one for every four entries of the mean row.
__device__ __forceinline__ int lanes_per_row(int rows, int entries) {
  int lanes = 1;
  while (lanes < warp_size && 2 * lanes * rows <= static_cast<int>(blockDim.x) &&
         8 * lanes * rows <= entries) {
    lanes *= 2;
  }
  return lanes;
}

// One thread calls finish(row, sum) for each row, where row r's terms are from starts[r] to starts[r + 1].
// The whole block calls this. A row that is long for its lanes is taken by the whole warp.
template <class Start, class Finish>
__device__ __forceinline__ void sum_rows(const double* terms, const Start* starts, int rows, int lanes,
                                         const Finish& finish) {
  constexpr int max_terms_per_lane = 32;
  const int shift = __ffs(lanes) - 1;
  const int lane = threadIdx.x & (lanes - 1);
  const int warp_lane = threadIdx.x % warp_size;
  const int rows_per_pass = blockDim.x >> shift;

  for (int warp_row = (threadIdx.x - warp_lane) >> shift; warp_row < rows; warp_row += rows_per_pass) {
    const int row = warp_row + (warp_lane >> shift);
    const int first = row < rows ? starts[row] : 0;
    const int last = row < rows ? starts[row + 1] : 0;
    const bool is_long = last - first > max_terms_per_lane * lanes;

    double sum = 0;
    if (!is_long) {
      for (int k = first + lane; k < last; k += lanes) sum += terms[k];
    }
    sum = group_sum(sum, lanes);

    for (unsigned waiting = __ballot_sync(whole_warp, is_long && lane == 0); waiting != 0;
         waiting &= waiting - 1) {
      const int owner = __ffs(waiting) - 1;
      const int end = __shfl_sync(whole_warp, last, owner);
      double part = 0;
      for (int k = __shfl_sync(whole_warp, first, owner) + warp_lane; k < end; k += warp_size)
        part += terms[k];
      part = group_sum(part);
      if (warp_lane == owner) sum = part;
    }
    if (row < rows && lane == 0) finish(row, sum);
  }
}

}  // namespace headrace::gpu
