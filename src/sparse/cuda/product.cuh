// What the product kernels share.
#pragma once

#include <type_traits>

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

// Adds one block's products. Only a single product in double precision can be the user's own, and so has to
// guard against infinite values.
template <int Width, class Real, int Block>
__device__ __forceinline__ void add_block(Real (&sums)[Width][Block], const Real (&values)[Block][Block],
                                          const Real (&x)[Width][Block]) {
#pragma unroll
  for (int v = 0; v < Width; ++v) {
#pragma unroll
    for (int e = 0; e < Block * Block; ++e) {
      Real& sum = sums[v][e / Block];
      if constexpr (Width == 1 && std::is_same_v<Real, double>) {
        sum = add_unless_padding(sum, values[e / Block][e % Block], x[v][e % Block]);
      } else {
        sum = fma(values[e / Block][e % Block], x[v][e % Block], sum);
      }
    }
  }
}

// A kernel is compiled for one vector, and for up to max_vectors. Calls body(std::integral_constant<int,
// that>).
template <class Body>
void with_width(int count, const Body& body) {
  if (count == 1) return body(std::integral_constant<int, 1>{});
  body(std::integral_constant<int, max_vectors>{});
}

// Whether a kernel of this width has work for a vector. Pass is Product or Sweep.
template <int Width, class Pass>
__device__ __forceinline__ bool has_vector(const Pass& pass, int vector) {
  return Width == 1 || vector < pass.count;
}

// Returns the node's share of the dot product.
template <class Pass, class Real, int Width, int Block>
__device__ __forceinline__ double finish_node(const Pass& pass, unsigned node,
                                              const Real (&sums)[Width][Block]) {
  double share = 0;
#pragma unroll
  for (int v = 0; v < Width; ++v) {
#pragma unroll
    for (int i = 0; i < Block; ++i) {
      if (has_vector<Width>(pass, v)) share += pass.finish(node * Block + i, sums[v][i], v);
    }
  }
  return share;
}

// For kernels that take one vector.
template <class Body>
void for_each_vector(const Product& product, const Body& body) {
  for (int vector = 0; vector < product.count; ++vector) body(product.vector(vector));
}

// Every thread of a product kernel ends here, with its share of the dot product.
__device__ __forceinline__ void finish_dot(double share, const Product& product, SumScratch scratch) {
  if (product.dot != nullptr) grid_sums<1>({share}, scratch, product.dot);
}

__device__ __forceinline__ void finish_dot(double /*share*/, const Sweep& /*sweep*/, SumScratch /*scratch*/) {
}

// A warp to each piece of a long row. x[column] gives a value of x.
template <class Vector>
__device__ __forceinline__ void sum_long_pieces(const LongRowsView& rows, const Vector& x) {
  // Independent loads that a thread has in flight.
  constexpr int batch = 4;
  const int lane = threadIdx.x % warp_size;
  for (Count p = thread_in_grid() / warp_size; p < rows.piece_count; p += threads_in_grid() / warp_size) {
    const LongRowsView::Piece piece = rows.pieces[p];
    const Index* indices = rows.indices + piece.first;
    const double* values = rows.values + piece.first;
    double sum = 0;
    for (int first = lane; first < piece.length; first += batch * warp_size) {
      Index column[batch];
      double value[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const int k = first + b * warp_size;
        column[b] = k < piece.length ? read_once(indices + k) : -1;
        value[b] = k < piece.length ? read_once(values + k) : 0;
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) sum = fma(value[b], column[b] >= 0 ? x[column[b]] : 0, sum);
    }
    sum = group_sum(sum);
    if (lane == 0) rows.piece_sums[p] = sum;
  }
}

// Queues the rest of a product whose kernel called sum_long_pieces.
void finish_long_rows(Device& device, const LongRowsView& rows, const Product& product);

}  // namespace headrace::gpu
