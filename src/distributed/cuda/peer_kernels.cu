#include <cuda/atomic>

#include "distributed/cuda/peer_kernels.hpp"
#include "distributed/meter.hpp"
#include "runtime/cuda/launch.cuh"

namespace headrace::gpu {
namespace {

constexpr int push_threads = 256;
// Few blocks, since they share the card with the interior product and each ends with a fence.
constexpr int words_per_thread = 4;

using Flag = cuda::atomic_ref<std::uint64_t, cuda::thread_scope_system>;

template <class Word>
__global__ void __launch_bounds__(push_threads)
    push_kernel(PeerPost post, const Word* source, const Index* places, std::uint64_t stamp) {
  wait_for_previous_kernel();
#pragma unroll words_per_thread
  for (Count i = thread_in_grid(); i < post.words; i += threads_in_grid()) {
    int r = 0;
    while (post.routes[r].work_end <= i) ++r;
    const Count place = i - (r > 0 ? post.routes[r - 1].work_end : 0);
    Count word = post.routes[r].first_word + place;
    if (places != nullptr) {
      const Count item = post.words_per_item == 1 ? word : word / post.words_per_item;
      word += (places[item] - item) * post.words_per_item;
    }
    reinterpret_cast<Word*>(post.routes[r].targets[stamp & 1])[place] = source[word];
  }

  __shared__ bool is_last;
  __syncthreads();
  if (gridDim.x > 1) {
    if (threadIdx.x == 0) {
      __threadfence_system();
      is_last = atomicInc(post.finished_blocks, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last) return;
  }
  if (threadIdx.x >= post.route_count) return;
  __threadfence_system();
  Flag(*post.routes[threadIdx.x].flag).store(stamp, cuda::memory_order_relaxed);
}

// One warp, so that it leaves the card to any part that shares it.
__global__ void __launch_bounds__(warp_size) wait_kernel(PeerWait wait) {
  wait_for_previous_kernel();
  const std::uint64_t start = device_nanoseconds();
  for (int r = threadIdx.x; r < wait.flag_count; r += warp_size) {
    const Flag flag(const_cast<std::uint64_t&>(wait.flags[r]));
    while (flag.load(cuda::memory_order_acquire) < wait.stamp) {
    }
  }
  __syncwarp();
  if (threadIdx.x < wait.sum_count) {
    double sum = 0;
#pragma unroll 4
    for (int r = 0; r < wait.flag_count; ++r) sum += __ldcv(wait.inbox + r * wait.sum_count + threadIdx.x);
    wait.sums[threadIdx.x] = sum;
  }
  if (threadIdx.x == 0)
    atomicAdd(reinterpret_cast<unsigned long long*>(wait.nanoseconds), device_nanoseconds() - start);
}

template <class Word>
void push_words(Device& device, const PeerPost& post, const void* source, const Index* places,
                std::uint64_t stamp) {
  const int threads = post.words <= warp_size && post.route_count <= warp_size ? warp_size : push_threads;
  launch(device, push_kernel<Word>, {threads}, divide_up(post.words, words_per_thread), post,
         static_cast<const Word*>(source), places, stamp);
}

}  // namespace

void push_to_peers(Device& device, const PeerPost& post, const void* source, const Index* places,
                   std::uint64_t stamp) {
  static_assert(max_local_parts <= push_threads);
  (post.has_long_words ? push_words<std::uint64_t> : push_words<std::uint32_t>)(device, post, source, places,
                                                                                stamp);
}

void wait_for_peers(Device& device, const PeerWait& wait) {
  launch(device, wait_kernel, {warp_size}, 1, wait);
}

}  // namespace headrace::gpu
