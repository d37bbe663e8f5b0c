// What the product kernels share.
#pragma once

#include "runtime/cuda/sums.cuh"
#include "sparse/layouts/long_rows.hpp"
#include "sparse/layouts/products.hpp"

namespace headrace::gpu {

// For data that a product reads once. It is evicted first, which leaves the caches to the vectors.
template <class T>
__device__ __forceinline__ T read_once(const T* place) {
  return __ldcs(place);
}

// Padding is zero, and must not turn an infinite x of some other row into NaN here.
__device__ __forceinline__ double add_unless_padding(double sum, double value, double x) {
  return value != 0 ? fma(value, x, sum) : sum;
}

// Every thread of a product kernel ends here, with its share of the dot product.
__device__ __forceinline__ void finish_dot(double share, const Product& product, SumScratch scratch) {
  if (product.dot != nullptr) grid_sums<1>({share}, scratch, product.dot);
}

// Queues the sums of the long rows' pieces, ahead of the kernel that calls finish_long_rows.
void sum_long_pieces(Device& device, const LongRowsView& rows, const Product& product);

__device__ __forceinline__ double finish_long_rows(const LongRowsView& rows, const Product& product) {
  double share = 0;
  for (Count i = thread_in_grid(); i < rows.count; i += threads_in_grid()) share += rows.finish(i, product);
  return share;
}

}  // namespace headrace::gpu
