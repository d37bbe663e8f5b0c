#include "base/threads.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include <fmt/format.h>
#include <omp.h>

#include "headrace/error.hpp"

namespace headrace {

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

}  // namespace headrace
