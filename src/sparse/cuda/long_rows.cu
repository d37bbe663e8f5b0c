// A warp to each piece of a long row.
#include "sparse/cuda/product.cuh"

namespace headrace::gpu {
namespace {

constexpr int block_threads = 256;
// Independent loads that a thread has in flight.
constexpr int long_batch = 4;

__global__ void __launch_bounds__(block_threads) sum_pieces_kernel(LongRowsView rows, Product product) {
  wait_for_previous_kernel();
  if (product.is_skipped()) return;
  const int lane = threadIdx.x % warp_size;
  for (Count p = thread_in_grid() / warp_size; p < rows.piece_count; p += threads_in_grid() / warp_size) {
    const LongRowsView::Piece piece = rows.pieces[p];
    const Index* indices = rows.indices + piece.first;
    const double* values = rows.values + piece.first;
    double sum = 0;
    for (int first = lane; first < piece.length; first += long_batch * warp_size) {
      Index column[long_batch];
      double value[long_batch];
#pragma unroll
      for (int b = 0; b < long_batch; ++b) {
        const int k = first + b * warp_size;
        column[b] = k < piece.length ? read_once(indices + k) : -1;
        value[b] = k < piece.length ? read_once(values + k) : 0;
      }
#pragma unroll
      for (int b = 0; b < long_batch; ++b)
        sum = fma(value[b], column[b] >= 0 ? product.x[column[b]] : 0, sum);
    }
    sum = group_sum(sum);
    if (lane == 0) rows.piece_sums[p] = sum;
  }
}

}  // namespace

void sum_long_pieces(Device& device, const LongRowsView& rows, const Product& product) {
  if (rows.count > 0)
    launch(device, sum_pieces_kernel, block_threads, rows.piece_count * warp_size, rows, product);
}

}  // namespace headrace::gpu
