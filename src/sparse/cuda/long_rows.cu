// Adds up each long row's pieces, after the layout's own kernel has summed them.
#include "sparse/cuda/product.cuh"
#include "sparse/cuda/row_sums.cuh"

namespace headrace::gpu {
namespace {

constexpr int block_threads = 256;
constexpr int lanes = 4;
constexpr int block_rows = block_threads / lanes;

__global__ void __launch_bounds__(block_threads)
    finish_long_rows_kernel(LongRowsView rows, Product product, SumScratch scratch) {
  wait_for_previous_kernel();
  if (product.is_skipped()) return;
  double share = product.dot != nullptr && thread_in_grid() == 0 ? *product.dot : 0;
  for (Count first = Count{blockIdx.x} * block_rows; first < rows.count; first += gridDim.x * block_rows) {
    sum_rows(rows.piece_sums, rows.first_pieces + first, smaller<Count>(block_rows, rows.count - first),
             lanes, [&](int i, double sum) { share += product.finish(rows.rows[first + i], sum); });
  }
  finish_dot(share, product, scratch);
}

}  // namespace

void finish_long_rows(Device& device, const LongRowsView& rows, const Product& product) {
  if (rows.count == 0) return;
  launch(device, finish_long_rows_kernel, {block_threads}, rows.count * lanes, rows, product,
         cuda_device(device).sum_scratch());
}

}  // namespace headrace::gpu
