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

}  // namespace headrace::match
