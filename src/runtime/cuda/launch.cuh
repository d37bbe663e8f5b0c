// Launching the hot kernels. Each runs one wave of blocks that stride over the work, so that a reduction has
// few partial sums and their order depends on the device alone.
#pragma once

#include <algorithm>

#include <cuda_runtime.h>

#include "runtime/cuda/check.hpp"
#include "runtime/cuda/cuda_device.hpp"

namespace headrace::gpu {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xffffffff;

// For __launch_bounds__: the blocks to a multiprocessor that a kernel is tuned for, or as many as fit.
constexpr int blocks_that_fit(int wanted, int block_threads) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  return smaller(wanted, 1024 / block_threads);
#else
  return smaller(wanted, 1536 / block_threads);
#endif
}

// The first statement of every kernel that `launch` starts. From compute capability 9.0 a kernel is scheduled
// while its predecessor drains, which hides the gap between them, and waits here for the predecessor's
// results.
__device__ __forceinline__ void wait_for_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

__device__ __forceinline__ Count thread_in_grid() { return Count{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ __forceinline__ Count threads_in_grid() { return Count{gridDim.x} * blockDim.x; }

template <class... Parameters, class... Arguments>
void launch_blocks(Device& device, void (*kernel)(Parameters...), BlockShape block, Count blocks,
                   bool can_start_early, const Arguments&... arguments) {
  cudaLaunchAttribute attributes[2] = {{.id = cudaLaunchAttributeProgrammaticStreamSerialization},
                                       {.id = cudaLaunchAttributeClusterDimension}};
  attributes[0].val.programmaticStreamSerializationAllowed = can_start_early ? 1 : 0;
  attributes[1].val.clusterDim = {static_cast<unsigned>(block.cluster_blocks), 1, 1};

  cudaLaunchConfig_t config{};
  config.gridDim = larger<Count>(blocks, 1);
  config.blockDim = block.threads;
  config.dynamicSmemBytes = block.shared_bytes;
  config.stream = stream_of(device);
  config.attrs = attributes;
  config.numAttrs = block.cluster_blocks > 1 ? 2 : can_start_early ? 1 : 0;
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

// Starts enough blocks for `wanted_threads`, or as many as run at once if that is fewer.
template <class... Parameters, class... Arguments>
void launch(Device& device, void (*kernel)(Parameters...), BlockShape block, Count wanted_threads,
            const Arguments&... arguments) {
  const KernelFit fit = cuda_device(device).fit(reinterpret_cast<const void*>(kernel), block);
  const Count blocks = smaller<Count>(divide_up(wanted_threads, block.threads), fit.resident_blocks);
  launch_blocks(device, kernel, block, blocks, fit.can_start_early, arguments...);
}

// Starts all the threads, for a kernel that has no reduction.
template <class... Parameters, class... Arguments>
void launch_all(Device& device, void (*kernel)(Parameters...), BlockShape block, Count threads,
                const Arguments&... arguments) {
  const KernelFit fit = cuda_device(device).fit(reinterpret_cast<const void*>(kernel), block);
  launch_blocks(device, kernel, block, divide_up(threads, block.threads), fit.can_start_early, arguments...);
}

}  // namespace headrace::gpu
