#include "base/threads.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <omp.h>

#include "headrace/error.hpp"

namespace headrace {

int resolve_threads(int requested) {
  if (requested < 0 || requested > max_threads) {
    throw InputError(
        fmt::format("the thread count must be from 1 to {}, or 0 for all; got {}", max_threads, requested));
  }
  return requested > 0 ? requested : std::min(omp_get_max_threads(), max_threads);
}

}  // namespace headrace
