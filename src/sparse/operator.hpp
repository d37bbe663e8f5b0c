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
  // If given, receives each column's sum of x[row] * y[row], over this part's rows.
  double* dot = nullptr;
  // If given, a flag for each column. One whose flag is set when the product's turn comes may be left undone.
  const int* skip = nullptr;
  // Of x and y, which are multivectors.
  int width = 1;

  HEADRACE_HD bool is_skipped() const { return are_all_set(skip, width); }

  // Stores the result at one place, and returns its share of the dot product.
  HEADRACE_HD double finish(Count at, double sum) const {
    const double share = dot != nullptr ? x[at] * sum : 0;
    y[at] = sum;
    return share;
  }
};

// Of this part, in doubles.
struct Shape {
  Count rows;
  Count columns;
  bool is_complex;
};

inline Shape shape_of(const CsrArrays& csr) { return {csr.rows, csr.columns, csr.is_real_form}; }

// A matrix, a preconditioner or an iteration. One on complex vectors sees them as real_form.hpp describes.
class LinearOperator {
 public:
  virtual ~LinearOperator() = default;
  virtual Shape shape() const = 0;
  // Only queues the work, for any width. It is collective.
  virtual void apply(const Product& product) const = 0;
  // What one product reads besides x, where that is known.
  virtual std::size_t bytes() const { return 0; }
  // For kernels that bring their own product.
  virtual std::optional<CsrArrays> as_csr() const { return std::nullopt; }
};

class RowOrder;

// A matrix in one of the layouts.
class StoredMatrix : public LinearOperator {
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
