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
  // Over the finest level's rows that are not left out: of their scales, and of the squares of those.
  double scales = 0;
  double squares = 0;

  // How many rows as stiff as the stiff ones these are worth.
  double stiff_rows() const { return squares > 0 ? scales * scales / squares : 0; }

  HEADRACE_HD void operator+=(const Reach& other) {
    least_energy += other.least_energy;
    null_vectors += other.null_vectors;
    has_gaps |= other.has_gaps;
    scales += other.scales;
    squares += other.squares;
  }
};

}  // namespace headrace::amg
