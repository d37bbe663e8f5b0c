// A linear map as the solvers see it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "headrace/matrix.hpp"
#include "sparse/device_csr.hpp"

namespace headrace {

// One product, with what is fused into it. All of it is device memory.
struct Product {
  // One value a column. The first of them belong to the rows of the same number; any others are ghosts.
  const double* x = nullptr;
  // Must not overlap x.
  double* y = nullptr;
  // If given, receives the sum of x[row] * y[row].
  double* dot = nullptr;
  // If given and not zero when the product's turn comes, it may be left undone.
  const int* skip = nullptr;

  HEADRACE_HD bool is_skipped() const { return skip != nullptr && *skip != 0; }

  // Stores one row's result, and returns its share of the dot product.
  HEADRACE_HD double finish(Count row, double sum) const {
    const double share = dot != nullptr ? x[row] * sum : 0;
    y[row] = sum;
    return share;
  }
};

class DeviceOperator {
 public:
  virtual ~DeviceOperator() = default;
  // Only queues the work.
  virtual void multiply(const Product& product) const = 0;
  // What one product reads besides x, where that is known.
  virtual std::size_t bytes() const { return 0; }
  // For kernels that bring their own product.
  virtual std::optional<CsrArrays> as_csr() const { return std::nullopt; }
};

// A matrix in one of the layouts.
class StoredMatrix : public DeviceOperator {
 public:
  virtual Layout layout() const = 0;
  virtual std::string detail() const = 0;
};

}  // namespace headrace
