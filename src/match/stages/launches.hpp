// Loops over walks of records, in launches that each end soon.
#pragma once

#include "match/stages/stages.hpp"
#include "runtime/parallel.hpp"

namespace headrace::match {

template <class Body>
struct StartingAt {
  Count first;
  Body body;
  HEADRACE_HD void operator()(Count i) const { body(first + i); }
};

// As for_each, for a body that walks one record `cost` times.
template <class Body>
void for_each_walk(const Slice& slice, Count count, Count cost, const Body& body) {
  for (Count first = 0, size = 0; first < count; first += size) {
    size = smaller(slice.walks_per_launch(cost), count - first);
    for_each(slice.device, size, StartingAt<Body>{first, body});
  }
}

template <class Body>
struct SharingOut {
  Count first;
  Count last;
  Count threads;
  Word* scratch;
  Count words;
  Body body;

  HEADRACE_HD void operator()(Count thread) const {
    for (Count i = first + thread; i < last; i += threads) body(i, scratch + thread * words);
  }
};

// Queues body(i, scratch) for a slow walk that needs so many words. As many threads as have those share the
// work.
template <class Body>
void share_out(const Slice& slice, Count count, Count words, const Body& body) {
  // Of a step, against a DFA's.
  constexpr Count cost = 32;
  const Count threads = smaller(count, larger<Count>(slice.plan.scratch_bytes / (words * sizeof(Word)), 1));
  const Buffer<Word> scratch(slice.device, threads * words);
  for (Count first = 0, last = 0; first < count; first = last) {
    last = first + smaller(slice.walks_per_launch(cost), count - first);
    for_each(slice.device, smaller(threads, last - first),
             SharingOut<Body>{first, last, threads, scratch.data(), words, body});
  }
}

}  // namespace headrace::match
