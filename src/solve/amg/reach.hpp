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
  // Of the last level's deflection under its own weight, at a mean square of 1. A level's masses fall short
  // of those that it stands for, more so the deeper it is, and this does not depend on their sum.
  Smallest<double> sagging_energy;

  // How many rows as stiff as the stiff ones these are worth.
  double stiff_rows() const { return squares > 0 ? scales * scales / squares : 0; }

  HEADRACE_HD void operator+=(const Reach& other) {
    least_energy += other.least_energy;
    null_vectors += other.null_vectors;
    has_gaps |= other.has_gaps;
    scales += other.scales;
    squares += other.squares;
    sagging_energy += other.sagging_energy;
  }
};

}  // namespace headrace::amg
