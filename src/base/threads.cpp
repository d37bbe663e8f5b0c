#include "base/threads.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <vector>

#include <fmt/format.h>
#include <omp.h>

#include "base/thread_governor.hpp"
#include "headrace/error.hpp"

namespace headrace {
namespace {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// One for the process, since the load is the machine's.
ThreadGovernor governor;
std::atomic_flag is_governor_in_use;
std::atomic<int> allowed_threads = max_threads;

// A lock could be held by a thread that has lost its core, or that a fork has left behind. So a caller that
// finds the governor in use passes it over.
template <class Use>
void consult_governor(const Use& use) {
  if (is_governor_in_use.test_and_set(std::memory_order_acquire)) return;
  use();
  allowed_threads.store(governor.limit(), std::memory_order_relaxed);
  is_governor_in_use.clear(std::memory_order_release);
}

// On a line of the cache that only its thread writes.
struct alignas(64) BusyTime {
  double seconds = 0;
};

}  // namespace

int threads_in_quota(std::istream& cpu_max) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(cpu_max >> quota >> period)) return max_threads;
  return static_cast<int>(std::min<std::int64_t>((quota + period - 1) / period, max_threads));
}

int resolve_threads(int requested) {
  if (requested < 0 || requested > max_threads) {
    throw InputError(
        fmt::format("the thread count must be from 1 to {}, or 0 for all; got {}", max_threads, requested));
  }
  if (requested > 0) return requested;
  // A container sees all of its host's cores, and threads past its share would wait for each other in turn.
  static const int most = [] {
    std::ifstream cpu_max("/sys/fs/cgroup/cpu.max");
    return std::getenv("OMP_NUM_THREADS") == nullptr ? threads_in_quota(cpu_max) : max_threads;
  }();
  return std::min(omp_get_max_threads(), most);
}

void detail::run_on_threads(int most, void (*call)(const void*, int, int), const void* body) {
  if (most <= 1 || omp_get_level() > 0) return call(body, 0, 1);
  const double start = seconds_now();
  if (allowed_threads.load(std::memory_order_relaxed) < most)
    consult_governor([&] { governor.retry(start); });
  const int threads = std::min(most, allowed_threads.load(std::memory_order_relaxed));
  if (threads == 1) return call(body, 0, 1);

  thread_local std::vector<BusyTime> own_times;
  if (std::ssize(own_times) < threads) own_times.resize(threads);
  BusyTime* const busy = own_times.data();
  int workers = 1;
#pragma omp parallel num_threads(threads)
  {
    const double begin = seconds_now();
    const int worker = omp_get_thread_num();
    if (worker == 0) workers = omp_get_num_threads();
    call(body, worker, omp_get_num_threads());
    busy[worker].seconds = seconds_now() - begin;
  }

  const double end = seconds_now();
  if (workers == 1) return;
  LoopTimes loop = {workers, end - start, 0, 0};
  if (loop.elapsed < ThreadGovernor::short_loop)
    return consult_governor([&] { governor.note_short(loop.elapsed); });
  for (int worker = 0; worker < workers; ++worker) {
    loop.all_busy += busy[worker].seconds;
    loop.longest_busy = std::max(loop.longest_busy, busy[worker].seconds);
  }
  consult_governor([&] { governor.note(loop, end); });
}

}  // namespace headrace
