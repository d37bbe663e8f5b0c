// Loops in which a whole block of a GPU's threads works on each item, with barriers and memory of its own. On
// the CPU a block is one thread. Files that use them are PORTABLE.
#pragma once

#include <thread>

#include "runtime/dialect.hpp"
#include "runtime/parallel.hpp"

namespace headrace {

inline constexpr int warp_threads = 32;

// Threads that step together. Every member must make the same calls.
struct Warp {
#ifdef __CUDA_ARCH__
  __device__ static int lane() { return threadIdx.x % warp_threads; }
  __device__ static int size() { return warp_threads; }
  __device__ static void synchronize() { __syncwarp(); }
  __device__ static bool any(bool holds) { return __any_sync(gpu::whole_warp, holds) != 0; }
  __device__ static int largest(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(gpu::whole_warp, value);
#else
    for (int distance = 1; distance < warp_threads; distance *= 2)
      value = larger(value, __shfl_xor_sync(gpu::whole_warp, value, distance));
    return value;
#endif
  }
  __device__ static void pause() { __nanosleep(100); }
#else
  static int lane() { return 0; }
  static int size() { return 1; }
  static void synchronize() {}
  static bool any(bool holds) { return holds; }
  static int largest(int value) { return value; }
  // While it waits for another block.
  static void pause() { std::this_thread::yield(); }
#endif
};

// Every member must reach the same barriers.
struct ThreadBlock {
#ifdef __CUDA_ARCH__
  __device__ int lane() const { return threadIdx.x; }
  __device__ int size() const { return blockDim.x; }
  __device__ void synchronize() const { __syncthreads(); }

  __device__ int add(int& place, int value) const { return atomicAdd(&place, value); }
  __device__ int raise(int& place, int value) const { return atomicMax(&place, value); }
#else
  int lane() const { return 0; }
  int size() const { return 1; }
  // Each member then sees what the others have written.
  void synchronize() const {}

  // These are atomic within the block, and return what the place held.
  int add(int& place, int value) const { return std::exchange(place, place + value); }
  int raise(int& place, int value) const { return std::exchange(place, larger(place, value)); }
#endif

  HEADRACE_HD bool leads() const { return lane() == 0; }

  // Shares out body(i) for i from 0 to count, and waits for all of it.
  template <class Body>
  HEADRACE_HD void for_each(Index count, const Body& body) const {
    for (Index i = lane(); i < count; i += size()) body(i);
    synchronize();
  }

  // The same without the wait, for a block of exactly so many threads and a multiple of that.
  template <int Threads, int Items, class Body>
  HEADRACE_HD void share(const Body& body) const {
    HEADRACE_UNROLL
    for (int first = 0; first < Items; first += is_gpu_code() ? Threads : 1) body(first + lane());
  }

  // For a block of exactly so many warps: calls body(warp, turn) for each, and does not wait. A warp that
  // keeps a value between calls has an array of `turns` of them.
  template <class Body>
  HEADRACE_HD void for_warps(int warps, const Body& body) const {
    for (int turn = 0; turn < turns(warps); ++turn) body(is_gpu_code() ? lane() / warp_threads : turn, turn);
  }
  HEADRACE_HD static constexpr int turns(int warps) { return is_gpu_code() ? 1 : warps; }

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

inline int threads_for(BlockWork work, int most) {
  return static_cast<int>(smaller<Count>(round_up(larger<Count>(work.width, 1), warp_threads), most));
}

#ifdef __CUDACC__
namespace gpu {

template <class Shared, int MostThreads, int ResidentBlocks, class Body>
__global__ void __launch_bounds__(MostThreads, blocks_that_fit(ResidentBlocks, MostThreads))
    block_kernel(Body body) {
  __shared__ Shared shared;
  wait_for_previous_kernel();
  body(Count{blockIdx.x}, ThreadBlock{}, shared);
}

}  // namespace gpu
#endif

// Queues body(item, block, shared) for each item. The block has a `Shared` to itself, which is not
// initialised. Its threads get as many registers as let so many blocks share a multiprocessor.
template <class Shared, int MostThreads = max_block_threads, int ResidentBlocks = 1, class Body>
void for_each_block(Device& device, BlockWork work, const Body& body) {
  if (work.items == 0) return;
#ifdef __CUDACC__
  if (device.is_gpu()) {
    const int threads = threads_for(work, MostThreads);
    return gpu::launch_all(device, gpu::block_kernel<Shared, MostThreads, ResidentBlocks, Body>, {threads},
                           work.items * threads, body);
  }
#endif
  cpu::for_pieces<cpu::Pieces::uneven>(device, work.items, work.steps, [&](Count item) {
    Shared shared;
    body(item, ThreadBlock{}, shared);
  });
}

}  // namespace headrace
