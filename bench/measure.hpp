// How calls are timed.
#pragma once

#include <algorithm>
#include <vector>

#include "base/stopwatch.hpp"
#include "headrace/context.hpp"

namespace headrace::bench {

// The seconds of one call: the median of five batches, after a first that warms up.
template <class Call>
double median_seconds(const Context& context, int calls_per_batch, const Call& call) {
  std::vector<double> batches;
  for (int batch = 0; batch < 6; ++batch) {
    context.synchronize();
    Stopwatch stopwatch;
    for (int i = 0; i < calls_per_batch; ++i) call();
    context.synchronize();
    if (batch > 0) batches.push_back(stopwatch.lap() / calls_per_batch);
  }
  std::ranges::sort(batches);
  return batches[batches.size() / 2];
}

// The result whose `total()` is lowest.
template <class Run>
auto fastest_of(int runs, const Run& run) {
  auto best = run();
  for (int i = 1; i < runs; ++i) {
    auto next = run();
    if (next.total() < best.total()) best = std::move(next);
  }
  return best;
}

}  // namespace headrace::bench
