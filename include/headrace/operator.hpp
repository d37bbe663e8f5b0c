// A linear map of the user's own, to stand in for a matrix or a preconditioner.
#pragma once

#include <cstdint>
#include <span>

namespace headrace {

class Operator {
 public:
  virtual ~Operator() = default;

  // The map is square.
  virtual std::int64_t rows() const = 0;

  // y = A x, or for a preconditioner y = M^-1 x. Both are in the memory of the context's device, and never
  // overlap. On a GPU, queue the work on Context::stream(). An exception ends the solve and reaches its
  // caller.
  virtual void apply(std::span<const double> x, std::span<double> y) const = 0;

  // If so, the vectors have two doubles a row: its real and its imaginary part. ComplexOperator sets this.
  virtual bool is_complex() const { return false; }
};

}  // namespace headrace
