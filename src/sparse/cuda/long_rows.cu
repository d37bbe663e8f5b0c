// A thread to each long row adds up its pieces, after the layout's own kernel has summed them.
#include "sparse/cuda/product.cuh"

namespace headrace::gpu {
namespace {

constexpr int block_threads = 256;

__global__ void __launch_bounds__(block_threads)
    finish_long_rows_kernel(LongRowsView rows, Product product, SumScratch scratch) {
  wait_for_previous_kernel();
  if (product.is_skipped()) return;
  double share = product.dot != nullptr && thread_in_grid() == 0 ? *product.dot : 0;
  for (Count i = thread_in_grid(); i < rows.count; i += threads_in_grid()) share += rows.finish(i, product);
  finish_dot(share, product, scratch);
}

}  // namespace

void finish_long_rows(Device& device, const LongRowsView& rows, const Product& product) {
  if (rows.count == 0) return;
  launch(device, finish_long_rows_kernel, {block_threads}, rows.count, rows, product,
         cuda_device(device).sum_scratch());
}

}  // namespace headrace::gpu
