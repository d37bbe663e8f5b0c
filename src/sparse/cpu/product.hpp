// What the CPU's products share.
#pragma once

#include <cmath>

#include "runtime/cpu/threads.hpp"
#include "runtime/cpu/vectorized.hpp"
#include "sparse/layouts/long_rows.hpp"
#include "sparse/layouts/products.hpp"

namespace headrace::cpu {

// Several sums, so that a long row does not wait on one chain of additions.
inline double sum_entries(const Index* indices, const double* values, Count length, const double* x) {
  double sums[4] = {};
  Count k = 0;
  for (; k + 4 <= length; k += 4) {
    for (int lane = 0; lane < 4; ++lane) sums[lane] += values[k + lane] * x[indices[k + lane]];
  }
  for (; k < length; ++k) sums[0] += values[k] * x[indices[k]];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// The share of the dot product of rows that were just written, and so are in cache.
inline double dot_share(const Product& product, Count first, Count last) {
  return product.dot != nullptr ? dot_product(product.x + first, product.y + first, last - first) : 0;
}

// Padding is zero, and must not turn an infinite x of some other row into NaN. The test would slow the common
// case, so a piece is first run without it, and again with it only if that gave a NaN.
template <bool IsCareful, class Real>
Real term(Real value, Real x) {
  return IsCareful && value == 0 ? 0 : value * x;
}

inline bool has_nan(const double* values, Count count) {
  return std::isnan(dot_product(values, values, count));
}

// Writes the long rows of y, and returns their share of the dot product.
double multiply_long_rows(const Device& device, const LongRowsView& rows, const Product& product);

inline void finish_dot(const Product& product, double dot) {
  if (product.dot != nullptr) *product.dot = dot;
}

}  // namespace headrace::cpu
