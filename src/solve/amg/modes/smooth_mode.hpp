// Vectors of little energy, by a few steps under a multigrid of a scalar matrix.
#pragma once

#include <functional>

#include "solve/amg/exact_level.hpp"

namespace headrace::amg {

// The operator has `width` interleaved columns, each of which is about a multiple of one scalar matrix.
struct ModeProblem {
  static constexpr int most_width = 4;
  struct Multiples {
    double of_column[most_width];
  };

  const ExactLevel& scalar;
  // Of that matrix's diagonal.
  double sign;
  int width;
  // Zero for a column that only pads the others.
  Multiples multiples;
  // multiply(x, y), with the ghosts of x filled in.
  std::function<void(const double*, double*)> multiply;
};

// Collective. By LOBPCG (Knyazev 2001) from a uniform load, which stops long before an eigenvector: that
// would live in the softest part alone. It goes on over the ghosts.
Buffer<double> find_smooth_mode(const ModeProblem& problem, int steps);

// Collective. Roughly the x of a load in proportion to the diagonal, by conjugate gradients, with a mean
// square of
// 1. It is positive for diffusion, and of one order in parts that are alike. The width is 1.
Buffer<double> find_deflection(const ModeProblem& problem, int steps);

}  // namespace headrace::amg
