// A block to each tile: it streams the tile's entries into shared memory as products, and then adds them by
// row.
#include "sparse/cuda/product.cuh"
#include "sparse/cuda/row_sums.cuh"
#include "sparse/layouts/csr.hpp"

namespace headrace::gpu {
namespace {

constexpr int block_threads = 256;
constexpr int entries_per_thread = TiledCsrView::tile_capacity / block_threads;

__global__ void __launch_bounds__(block_threads, 4)
    csr_kernel(TiledCsrView matrix, Product product, SumScratch scratch) {
  __shared__ double terms[TiledCsrView::tile_capacity];
  __shared__ std::uint16_t starts[TiledCsrView::tile_work + 1];
  wait_for_previous_kernel();
  if (product.is_skipped()) return;

  sum_long_pieces(matrix.long_rows, product.x);
  double share = 0;
  for (Count t = blockIdx.x; t < matrix.tile_count; t += gridDim.x) {
    const TiledCsrView::Tile tile = matrix.tiles[t];
    Index column[entries_per_thread];
    double value[entries_per_thread];
#pragma unroll
    for (int b = 0; b < entries_per_thread; ++b) {
      const int k = b * block_threads + threadIdx.x;
      column[b] = k < tile.entries ? read_once(matrix.csr.indices + tile.first_entry + k) : -1;
      value[b] = k < tile.entries ? read_once(matrix.csr.values + tile.first_entry + k) : 0;
    }
    for (int row = threadIdx.x; row <= tile.rows; row += block_threads) {
      starts[row] = read_once(matrix.csr.offsets + tile.first_row + row) - tile.first_entry;
    }
#pragma unroll
    for (int b = 0; b < entries_per_thread; ++b) value[b] *= column[b] >= 0 ? product.x[column[b]] : 0;
#pragma unroll
    for (int b = 0; b < entries_per_thread; ++b) terms[b * block_threads + threadIdx.x] = value[b];
    __syncthreads();
    sum_rows(terms, starts, tile.rows, lanes_per_row(tile.rows, tile.entries),
             [&](int row, double sum) { share += product.finish(tile.first_row + row, sum); });
    __syncthreads();
  }
  finish_dot(share, product, scratch);
}

}  // namespace

void multiply(Device& device, const TiledCsrView& matrix, const Product& product) {
  const Count threads = larger(matrix.tile_count * block_threads, matrix.long_rows.piece_count * warp_size);
  launch(device, csr_kernel, {block_threads}, threads, matrix, product, cuda_device(device).sum_scratch());
  finish_long_rows(device, matrix.long_rows, product);
}

}  // namespace headrace::gpu
