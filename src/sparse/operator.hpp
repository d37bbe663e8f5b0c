// A linear map as the solvers see it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "headrace/matrix.hpp"
#include "sparse/device_csr.hpp"
#include "sparse/node_rows.hpp"
#include "sparse/sweep.hpp"

namespace headrace {

// One product, with what is fused into it. All of it is device memory.
struct Product {
  using Real = double;

  // One value a column. The first of them belong to the rows of the same number; any others are ghosts.
  const double* x = nullptr;
  // Must not overlap x.
  double* y = nullptr;
  // If given, receives the sum of x[row] * y[row].
  double* dot = nullptr;
  // If given and not zero when the product's turn comes, it may be left undone.
  const int* skip = nullptr;

  // Up to max_vectors that share the pass over the matrix, `stride` apart in both x and y. Several have no
  // dot.
  int count = 1;
  Count stride = 0;

  Product vector(int index) const { return {x + index * stride, y + index * stride, dot, skip}; }

  HEADRACE_HD bool is_skipped() const { return skip != nullptr && *skip != 0; }

  // Stores one row's result, and returns its share of the dot product.
  HEADRACE_HD double finish(Count row, double sum, int vector = 0) const {
    const double share = dot != nullptr ? x[row] * sum : 0;
    y[vector * stride + row] = sum;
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

class RowOrder;

// A matrix in one of the layouts.
class StoredMatrix : public DeviceOperator {
 public:
  virtual Layout layout() const = 0;
  virtual std::string detail() const = 0;

  // The side of the blocks that it stores and reads back.
  virtual int node_block() const { return 1; }
  virtual RowReader reader() const = 0;
  // Takes the values of `csr`, which has the pattern that this was built from, in the user's order.
  virtual void refill(const CsrArrays& csr, const RowOrder& order) = 0;
  // A copy of the values times `scale` in the same layout, or null where the layout has none. It stays valid
  // through `refill`, with its old values.
  virtual std::unique_ptr<SweepOperator> in_single_precision(double /*scale*/) const { return nullptr; }
};

}  // namespace headrace
