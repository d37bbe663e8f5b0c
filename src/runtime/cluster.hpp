// Loops in which several blocks of a GPU's threads share each item, where the items are too few to fill it.
// Before compute capability 9.0 a cluster is one block, and on the CPU one thread. Files that use them are
// PORTABLE.
#pragma once

#include "runtime/thread_block.hpp"

namespace headrace {

// Every member must reach the same barriers.
struct Cluster {
  int blocks = 1;

#ifdef __CUDA_ARCH__
  __device__ int lane() const { return (blockIdx.x & (blocks - 1)) * blockDim.x + threadIdx.x; }
  __device__ int size() const { return blocks * blockDim.x; }
  __device__ void synchronize() const {
#if __CUDA_ARCH__ >= 900
    if (blocks > 1) {
      __cluster_barrier_arrive();
      return __cluster_barrier_wait();
    }
#endif
    __syncthreads();
  }

  __device__ Index append(Index& length) const {
    const unsigned members = __activemask();
    const int leader = __ffs(members) - 1;
    const Index first = Warp::lane() == leader ? atomicAdd(&length, __popc(members)) : 0;
    return __shfl_sync(members, first, leader) + __popc(members & ((1U << Warp::lane()) - 1));
  }
  __device__ void add(int& place, int value) const { atomicAdd(&place, value); }
  __device__ void add(Count& place, Count value) const {
    __builtin_assume(__isGlobal(&place));
    atomicAdd(reinterpret_cast<unsigned long long*>(&place), value);
  }
  // In halves, since that memory has no wider addition.
  __device__ void add_shared(Count& place, Count value) const {
    auto* halves = reinterpret_cast<unsigned*>(&place);
    const auto low = static_cast<unsigned>(value);
    const unsigned carry = low != 0 && atomicAdd(halves, low) + low < low ? 1 : 0;
    if (const unsigned high = static_cast<unsigned>(value >> 32) + carry) atomicAdd(halves + 1, high);
  }
  __device__ int raise(int& place, int value) const { return atomicMax(&place, value); }
#else
  int lane() const { return 0; }
  int size() const { return 1; }
  // Each member then sees what the others have written.
  void synchronize() const {}

  // These are atomic within the cluster. The first gives a place in a list, which all that call it together
  // have in common.
  Index append(Index& length) const { return length++; }
  void add(int& place, int value) const { place += value; }
  void add(Count& place, Count value) const { place += value; }
  // For a place in the cluster's own memory.
  void add_shared(Count& place, Count value) const { place += value; }
  // Returns what it held.
  int raise(int& place, int value) const { return std::exchange(place, larger(place, value)); }
#endif

  HEADRACE_HD bool leads() const { return lane() == 0; }

  // Shares out body(i) for i from 0 to count, and waits for all of it.
  template <class Body>
  HEADRACE_HD void for_each(Index count, const Body& body) const {
    for (Index i = lane(); i < count; i += size()) body(i);
    synchronize();
  }

  // Runs body() on one member, after the others have come here and before they go on.
  template <class Body>
  HEADRACE_HD void once(const Body& body) const {
    synchronize();
    if (leads()) body();
    synchronize();
  }
};

#ifdef __CUDACC__
namespace gpu {

inline constexpr int most_cluster_blocks = 8;

template <class Shared, class Body>
__global__ void __launch_bounds__(max_block_threads, 2) cluster_kernel(Cluster cluster, Body body) {
  __shared__ Shared own;
  Shared* shared = &own;
  wait_for_previous_kernel();
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if (cluster.blocks > 1) shared = static_cast<Shared*>(__cluster_map_shared_rank(&own, 0));
#endif
  // The first block's memory is there only while that block is.
  cluster.synchronize();
  body(Count{blockIdx.x / cluster.blocks}, cluster, *shared);
  cluster.synchronize();
}

}  // namespace gpu
#endif

// Queues body(item, cluster, shared) for each item, with up to `most_blocks` for each. The cluster has a
// `Shared` to itself, which is not initialised.
template <class Shared, class Body>
void for_each_cluster(Device& device, BlockWork work, [[maybe_unused]] Count most_blocks, const Body& body) {
  if (work.items == 0) return;
#ifdef __CUDACC__
  if (device.is_gpu()) {
    const auto kernel = gpu::cluster_kernel<Shared, Body>;
    gpu::BlockShape shape = {threads_for(work, max_block_threads)};
    const gpu::KernelFit fit = gpu::cuda_device(device).fit(reinterpret_cast<const void*>(kernel), shape);
    const Count most =
        std::min({most_blocks, fit.resident_blocks / work.items, Count{gpu::most_cluster_blocks}});
    while (fit.has_clusters && 2 * shape.cluster_blocks <= most) shape.cluster_blocks *= 2;
    return gpu::launch_blocks(device, kernel, shape, work.items * shape.cluster_blocks, fit.can_start_early,
                              Cluster{shape.cluster_blocks}, body);
  }
#endif
  cpu::for_pieces<cpu::Pieces::uneven>(device, work.items, work.steps, [&](Count item) {
    Shared shared;
    body(item, Cluster{}, shared);
  });
}

}  // namespace headrace
