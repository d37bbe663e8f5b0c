// The inverse of one node's block, by one thread.
#pragma once

#include <cmath>

#include "sparse/device_csr.hpp"

namespace headrace {

struct SmallInverse {
  // Of the determinant.
  double log_magnitude = 0;
  int positive_pivots = 0;

  HEADRACE_HD bool is_regular() const { return std::isfinite(log_magnitude); }
};

// Gauss and Jordan, in place, for n x n entries by rows. The result is of no use unless it is regular.
HEADRACE_HD inline SmallInverse invert_small(double* a, int n, bool exchanges_rows) {
  SmallInverse found;
  int exchanged[max_node_unknowns];
  const auto swap = [&](int one, int other) {
    const double held = a[one];
    a[one] = a[other];
    a[other] = held;
  };
  for (int k = 0; k < n; ++k) {
    int best = k;
    for (int i = k + 1; i < n && exchanges_rows; ++i)
      best = std::fabs(a[i * n + k]) > std::fabs(a[best * n + k]) ? i : best;
    exchanged[k] = best;
    for (int j = 0; j < n; ++j) swap(k * n + j, best * n + j);
    const double pivot = a[k * n + k];
    found.log_magnitude += std::log(std::fabs(pivot));
    found.positive_pivots += pivot > 0 ? 1 : 0;
    if (!found.is_regular()) return found;
    a[k * n + k] = 1;
    for (int j = 0; j < n; ++j) a[k * n + j] /= pivot;
    for (int i = 0; i < n; ++i) {
      if (i == k) continue;
      const double factor = a[i * n + k];
      a[i * n + k] = 0;
      for (int j = 0; j < n; ++j) a[i * n + j] -= factor * a[k * n + j];
    }
  }
  for (int k = n - 1; k >= 0; --k) {
    for (int i = 0; i < n; ++i) swap(i * n + k, i * n + exchanged[k]);
  }
  return found;
}

}  // namespace headrace
