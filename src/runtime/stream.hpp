// Passes over vectors whose sums stay in device memory, so that an iteration never waits on the host. Files
// that use them are PORTABLE.
#pragma once

#include "runtime/cpu/vectorized.hpp"
#include "runtime/parallel.hpp"

#ifdef __CUDACC__
#include "runtime/cuda/sums.cuh"
#endif

namespace headrace {

// A step is a struct, since the host calls nvcc's lambdas through a pointer. It has
//   static constexpr int sums   0, 1, 3 or 4
//   bool begin()                reads its scalars, and returns whether to run
//   void operator()(Count i, double* sums) const

#ifdef __CUDACC__
namespace gpu {

inline constexpr int stream_threads = 512;

template <class Step>
__global__ void __launch_bounds__(stream_threads)
    stream_kernel(Count count, Step step, double* results, SumScratch scratch) {
  wait_for_previous_kernel();
  if (!step.begin()) return;
  double sums[larger(Step::sums, 1)] = {};
#pragma unroll 2
  for (Count i = thread_in_grid(); i < count; i += threads_in_grid()) step(i, sums);
  if constexpr (Step::sums > 0) {
    if (results != nullptr) grid_sums<Step::sums>(sums, scratch, results);
  }
}

}  // namespace gpu
#endif

namespace cpu {

struct StreamSums {
  double values[4] = {};

  void operator+=(const StreamSums& other) {
    for (int n = 0; n < 4; ++n) values[n] += other.values[n];
  }
};

template <class Step>
StreamSums stream_piece(const Step step, Range range) {
  // Several sets of sums, so that no step waits for the addition before it.
  constexpr int lanes = 4;
  StreamSums sums[lanes];
  Count i = range.first;
  for (; Step::sums > 0 && i + lanes <= range.last; i += lanes) {
    for (int lane = 0; lane < lanes; ++lane) step(i + lane, sums[lane].values);
  }
  for (; i < range.last; ++i) step(i, sums[0].values);
  for (int lane = 1; lane < lanes; ++lane) sums[0] += sums[lane];
  return sums[0];
}

}  // namespace cpu

// Queues step(i, sums) for i from 0 to count, and writes the sums to `results` unless that is null.
template <class Step>
void stream(Device& device, Count count, Step step, double* results = nullptr) {
#ifdef __CUDACC__
  if (device.is_gpu()) {
    return gpu::launch(device, gpu::stream_kernel<Step>, {gpu::stream_threads}, count, count, step, results,
                       gpu::cuda_device(device).sum_scratch());
  }
#endif
  if (!step.begin()) return;
  constexpr Count length = 1024;
  const cpu::StreamSums sums = cpu::sum_pieces(device, divide_up(count, length), 3 * count, [&](Count piece) {
    return cpu::stream_piece(step, cpu::Range::of_piece(piece, length, count));
  });
  if (results != nullptr) std::copy_n(sums.values, Step::sums, results);
}

}  // namespace headrace
