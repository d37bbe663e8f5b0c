// The GPU side of runtime/parallel.hpp.
#pragma once

#include <algorithm>

#include "runtime/buffer.hpp"
#include "runtime/cuda/launch.cuh"

namespace headrace::gpu {

inline constexpr int loop_threads = 256;

template <class Body>
__global__ void __launch_bounds__(loop_threads) for_each_kernel(Count count, Body body) {
  wait_for_previous_kernel();
  const Count i = thread_in_grid();
  if (i < count) body(i);
}

template <class Total, class Body>
__global__ void __launch_bounds__(loop_threads) reduce_kernel(Count count, Body body, Total* block_totals) {
  // Raw storage, since shared variables may not have constructors.
  __shared__ alignas(Total) unsigned char storage[loop_threads * sizeof(Total)];
  auto* totals = reinterpret_cast<Total*>(storage);

  Total total{};
  for (Count i = thread_in_grid(); i < count; i += threads_in_grid()) body(i, total);
  totals[threadIdx.x] = total;
  for (unsigned half = loop_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) totals[threadIdx.x] += totals[threadIdx.x + half];
  }
  if (threadIdx.x == 0) block_totals[blockIdx.x] = totals[0];
}

template <class Body>
void for_each(Device& device, Count count, const Body& body) {
  if (count == 0) return;
  launch_all(device, for_each_kernel<Body>, {loop_threads}, count, count, body);
}

template <class Total, class Body>
Total reduce(Device& device, Count count, const Body& body) {
  Total total{};
  if (count == 0) return total;
  const Count blocks = divide_up(std::min(count, device.properties().resident_threads()), loop_threads);
  const Buffer<Total> block_totals(device, blocks);
  reduce_kernel<<<blocks, loop_threads, 0, stream_of(device)>>>(count, body, block_totals.data());
  check(cudaGetLastError(), "launch a kernel");
  for (const Total& block_total : block_totals.to_host()) total += block_total;
  return total;
}

}  // namespace headrace::gpu
