// How far a multigrid's levels reach into the smooth end of the spectrum.
#pragma once

#include "runtime/totals.hpp"

namespace headrace::amg {

struct Reach {
  // Of the vectors that a level's rows or the last level's pivots stand for, over their mass.
  Smallest<double> least_energy{1};
  // Those that were left out for having next to none.
  Count null_vectors = 0;
  // Whether smooth vectors were left to the smoother: around a hub, or below a level that is not coarsened.
  bool has_gaps = false;

  HEADRACE_HD void operator+=(const Reach& other) {
    least_energy += other.least_energy;
    null_vectors += other.null_vectors;
    has_gaps |= other.has_gaps;
  }
};

}  // namespace headrace::amg
