// T threads to a row. Neighbouring threads read neighbouring entries at every step.
#include "sparse/cuda/product.cuh"
#include "sparse/layouts/ellrt.hpp"

namespace headrace::gpu {
namespace {

constexpr int max_block_threads = 256;
// Entries that a thread has in flight, and blocks to a multiprocessor: half the entries with twice the
// threads measured 5% slower.
constexpr int batch = 8;
constexpr int resident_blocks = 4;

__global__ void __launch_bounds__(max_block_threads, resident_blocks)
    ellrt_kernel(EllrtView matrix, Product product, SumScratch scratch) {
  wait_for_previous_kernel();
  if (product.is_skipped()) return;
  const int shift = __ffs(matrix.threads_per_row) - 1;
  const int lane = threadIdx.x & (matrix.threads_per_row - 1);
  const auto length_for = [&](Count thread) {
    return thread >> shift < matrix.rows ? read_once(matrix.lengths + (thread >> shift)) : 0;
  };

  double share = 0;
  Index next_length = length_for(thread_in_grid());
  for (Count thread = thread_in_grid(); thread < matrix.stride; thread += threads_in_grid()) {
    const Index steps = (next_length - lane + matrix.threads_per_row - 1) >> shift;
    // Read a row ahead, so that the entries' loads never wait for it.
    next_length = length_for(thread + threads_in_grid());
    double sum = 0;
    for (Index first = 0; first < steps; first += batch) {
      Index column[batch];
      double value[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const Count position = (first + b) * matrix.stride + thread;
        column[b] = first + b < steps ? read_once(matrix.indices + position) : -1;
        value[b] = first + b < steps ? read_once(matrix.values + position) : 0;
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) sum = fma(value[b], column[b] >= 0 ? product.x[column[b]] : 0, sum);
    }
    sum = group_sum(sum, matrix.threads_per_row);
    if (lane == 0 && thread >> shift < matrix.rows) share += product.finish(thread >> shift, sum);
  }
  finish_dot(share, product, scratch);
}

}  // namespace

void multiply(Device& device, const EllrtView& matrix, const Product& product) {
  launch(device, ellrt_kernel, {matrix.block_threads}, matrix.stride, matrix, product,
         cuda_device(device).sum_scratch());
}

}  // namespace headrace::gpu
