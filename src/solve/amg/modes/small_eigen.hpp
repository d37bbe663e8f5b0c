// Eigenvectors of small symmetric matrices, on the host.
#pragma once

#include <span>
#include <vector>

namespace headrace::amg {

struct Eigenpairs {
  // Rising.
  std::vector<double> values;
  // One after another.
  std::vector<double> vectors;
};

// Of n x n matrices, with a x = value b x and x.b x = 1. `b` is semi-definite, or empty for the identity. The
// directions in which it vanishes are left out, so there may be fewer than n.
Eigenpairs eigenpairs_of(int n, std::span<const double> a, std::span<const double> b = {});

}  // namespace headrace::amg
