// Loops in which a few threads of a GPU share each item, such as a matrix row. On the CPU a team is one
// thread. Files that use them are PORTABLE.
#pragma once

#include "runtime/parallel.hpp"
#include "runtime/team_work.hpp"

namespace headrace {

// Every member must make the same calls. The teams of a warp take turns at them, so they should be few.
struct Team {
  int lane = 0;
  // A power of two, up to a warp.
  int size = 1;
  unsigned members = 1;

  HEADRACE_HD bool leads() const { return lane == 0; }

  template <class T>
  HEADRACE_HD T sum(T value) const {
    for (int distance = size / 2; distance > 0; distance /= 2) value += from_partner(value, distance);
    return value;
  }

  template <class T>
  HEADRACE_HD T largest(T value) const {
    for (int distance = size / 2; distance > 0; distance /= 2)
      value = larger(value, from_partner(value, distance));
    return value;
  }

  // Each member then sees what the others have written.
  HEADRACE_HD void synchronize() const {
#ifdef __CUDA_ARCH__
    __syncwarp(members);
#endif
  }

  // Gives each member `count` places in order from `next`, and moves `next` past them all. Returns its first.
  HEADRACE_HD Count take_places(int count, Count& next) const {
    Count first = next;
    for (int distance = 1; distance < size; distance *= 2) {
      const int partners = from_partner(count, distance);
      first += (lane & distance) != 0 ? partners : 0;
      count += partners;
    }
    next += count;
    return first;
  }

#ifdef __CUDACC__
  __device__ static Team of_thread(int size_bits) {
    const int size = 1 << size_bits;
    const int lane = threadIdx.x & (size - 1);
    return {lane, size, gpu::whole_warp >> (gpu::warp_size - size) << (threadIdx.x % gpu::warp_size - lane)};
  }
#endif

  // The value of the member whose lane differs from this one's in the bit `distance`.
  template <class T>
  HEADRACE_HD T from_partner(T value, [[maybe_unused]] int distance) const {
#ifdef __CUDA_ARCH__
    return __shfl_xor_sync(members, value, distance);
#else
    return value;
#endif
  }
};

#ifdef __CUDACC__
namespace gpu {

template <class Body>
__global__ void __launch_bounds__(loop_threads) team_kernel(Count items, int size_bits, Body body) {
  wait_for_previous_kernel();
  const Count item = thread_in_grid() >> size_bits;
  if (item < items) body(item, Team::of_thread(size_bits));
}

}  // namespace gpu
#endif

// Queues body(item, team) for each item.
template <class Body>
void for_each_team(Device& device, TeamWork work, const Body& body) {
  if (work.items == 0) return;
#ifdef __CUDACC__
  if (device.is_gpu()) {
    const int bits = work.size_bits(device);
    return gpu::launch_all(device, gpu::team_kernel<Body>, {gpu::loop_threads}, work.items << bits,
                           work.items, bits, body);
  }
#endif
  cpu::for_ranges(device, work.items, work.steps, [&](cpu::Range range) {
    for (Count item = range.first; item < range.last; ++item) body(item, Team{});
  });
}

}  // namespace headrace
