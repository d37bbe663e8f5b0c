// Every kernel behind one signature, for C++ and CUDA. entries.cl is the same for OpenCL.
#pragma once

#include "queens/kernels/backtrack.hpp"
#include "queens/kernels/local_search.hpp"
#include "queens/rigs/rig.hpp"

namespace headrace::queens {

struct Arrays {
  Word* of[rig_arrays];
};

template <Kernel Which>
HEADRACE_FUNCTION void run_kernel(Job job, Seat seat, Arrays arrays, Quad* shared) {
  const auto [a, b, c, d] = arrays.of;
  const auto quads = [](Word* words) { return reinterpret_cast<Quad*>(words); };
  if constexpr (Which == Kernel::expand_tasks) {
    expand_tasks(job, seat, reinterpret_cast<Row*>(a), quads(b), quads(c), d);
  } else if constexpr (Which == Kernel::count_tasks) {
    count_tasks(job, seat, reinterpret_cast<Row*>(a), quads(b), d, shared);
  } else if constexpr (Which == Kernel::search_boards) {
    search_boards(job, seat, a, b, c, reinterpret_cast<Word*>(shared));
  } else {
    search_phase(job, seat, a, b, c, d);
  }
}

}  // namespace headrace::queens
