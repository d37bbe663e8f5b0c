// Loops in which a whole block of a GPU's threads works on each item, with barriers and memory of its own. On
// the CPU a block is one thread. Files that use them are PORTABLE.
#pragma once

#include "runtime/parallel.hpp"

namespace headrace {

// Every member must reach the same barriers.
struct ThreadBlock {
#ifdef __CUDA_ARCH__
  __device__ int lane() const { return threadIdx.x; }
  __device__ int size() const { return blockDim.x; }
  __device__ void synchronize() const { __syncthreads(); }

  __device__ int add(int& place, int value) const { return atomicAdd(&place, value); }
  __device__ Count add(Count& place, Count value) const {
    return static_cast<Count>(atomicAdd(reinterpret_cast<unsigned long long*>(&place), value));
  }
  __device__ int raise(int& place, int value) const { return atomicMax(&place, value); }
#else
  int lane() const { return 0; }
  int size() const { return 1; }
  // Each member then sees what the others have written.
  void synchronize() const {}

  // These are atomic within the block, and return what the place held.
  int add(int& place, int value) const { return std::exchange(place, place + value); }
  Count add(Count& place, Count value) const { return std::exchange(place, place + value); }
  int raise(int& place, int value) const { return std::exchange(place, larger(place, value)); }
#endif

  HEADRACE_HD bool leads() const { return lane() == 0; }

  // Shares out body(i) for i from 0 to count, and waits for all of it.
  template <class Body>
  HEADRACE_HD void for_each(Index count, const Body& body) const {
    for (Index i = lane(); i < count; i += size()) body(i);
    synchronize();
  }

  // For a block of exactly so many threads that keep values between barriers: calls body(lane, turn) for
  // each, and waits. A thread has an array of `turns` such values.
  template <int Threads, class Body>
  HEADRACE_HD void for_lanes(const Body& body) const {
    for (int turn = 0; turn < turns(Threads); ++turn) body(is_gpu_code() ? lane() : turn, turn);
    synchronize();
  }
  HEADRACE_HD static constexpr int turns(int threads) { return is_gpu_code() ? 1 : threads; }

  // Runs body() on one member, after the others have come here and before they go on.
  template <class Body>
  HEADRACE_HD void once(const Body& body) const {
    synchronize();
    if (leads()) body();
    synchronize();
  }
};

inline constexpr int max_block_threads = 512;

struct BlockWork {
  Count items;
  // Of all items together.
  Count steps;
  // How many threads an item could keep busy.
  Count width;
};

#ifdef __CUDACC__
namespace gpu {

template <class Shared, class Body>
__global__ void __launch_bounds__(max_block_threads) block_kernel(Body body) {
  __shared__ Shared shared;
  wait_for_previous_kernel();
  body(Count{blockIdx.x}, ThreadBlock{}, shared);
}

}  // namespace gpu
#endif

// Queues body(item, block, shared) for each item. The block has a `Shared` to itself, which is not
// initialised.
template <class Shared, class Body>
void for_each_block(Device& device, BlockWork work, const Body& body) {
  if (work.items == 0) return;
#ifdef __CUDACC__
  if (device.is_gpu()) {
    const auto threads = static_cast<int>(
        smaller<Count>(round_up(larger<Count>(work.width, 1), gpu::warp_size), max_block_threads));
    return gpu::launch_all(device, gpu::block_kernel<Shared, Body>, {threads}, work.items * threads, body);
  }
#endif
  cpu::for_pieces<cpu::Pieces::uneven>(device, work.items, work.steps, [&](Count item) {
    Shared shared;
    body(item, ThreadBlock{}, shared);
  });
}

}  // namespace headrace
