// A product in single precision, with what a smoother or a transfer between levels fuses into it.
#pragma once

#include <cstddef>

#include "runtime/columns.hpp"

namespace headrace {

// y = x_weight x + b_weight b + product_weight f (A x), where f is a factor for each row. The vectors are
// multivectors, and y must not overlap x.
struct Sweep {
  using Real = float;

  const float* x = nullptr;
  float* y = nullptr;
  const float* b = nullptr;
  float x_weight = 0;
  float b_weight = 0;
  float product_weight = 1;
  // Null for ones.
  const float* row_factors = nullptr;
  const int* skip = nullptr;
  int width = 1;

  HEADRACE_HD bool is_skipped() const { return are_all_set(skip, width); }
  HEADRACE_HD float factor_of(Count row) const {
    return product_weight * (row_factors != nullptr ? row_factors[row] : 1);
  }

  // For one column. Returns the row's share of a dot product, as a Product does, though there is none.
  HEADRACE_HD double finish(Count row, float sum) const {
    float value = product_weight * (row_factors != nullptr ? row_factors[row] * sum : sum);
    if (x_weight != 0) value += x_weight * x[row];
    if (b_weight != 0) value += b_weight * b[row];
    y[row] = value;
    return 0;
  }
};

class SweepOperator {
 public:
  virtual ~SweepOperator() = default;
  // Only queues the work.
  virtual void sweep(const Sweep& sweep) const = 0;
  // What one sweep reads of the matrix.
  virtual std::size_t bytes() const = 0;
};

// The limit leaves room to multiply by x. Only a penalty's diagonal entry reaches it, and the row's factor is
// then limited alike.
HEADRACE_HD inline float to_single(double value) {
  return static_cast<float>(larger(-0x1p80, smaller(0x1p80, value)));
}

}  // namespace headrace
