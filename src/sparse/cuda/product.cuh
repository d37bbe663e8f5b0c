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

// Adds one block's products. Only one in double precision can be the user's own, and so has to guard against
// infinite values.
template <class Form, class Real>
__device__ __forceinline__ void add_block(Real (&sums)[Form::side], const Real (&values)[Form::stored],
                                          const Real (&x)[Form::side]) {
#pragma unroll
  for (int e = 0; e < Form::side * Form::side; ++e) {
    const int i = e / Form::side, j = e % Form::side;
    if constexpr (std::is_same_v<Real, double>) {
      sums[i] = add_unless_padding(sums[i], Form::at(values, i, j), x[j]);
    } else {
      sums[i] = fma(Form::at(values, i, j), x[j], sums[i]);
    }
  }
}

// Returns the node's share of the dot product. Pass is Product or Sweep.
template <class Pass, class Real, int Side>
__device__ __forceinline__ double finish_node(const Pass& pass, unsigned node, const Real (&sums)[Side]) {
  double share = 0;
#pragma unroll
  for (int i = 0; i < Side; ++i) share += pass.finish(node * Side + i, sums[i]);
  return share;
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
