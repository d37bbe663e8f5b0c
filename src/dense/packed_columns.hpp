// Columns of a dense matrix, each from its diagonal down, one after another with no gap.
#pragma once

#include "runtime/complex.hpp"

namespace headrace::dense {

HEADRACE_HD constexpr Count packed_size(Count rows, Count columns) {
  return columns * rows - columns * (columns - 1) / 2;
}

template <class Scalar>
struct PackedColumns {
  Scalar* data = nullptr;
  Index rows = 0;
  // It holds the columns from this one on.
  Index first = 0;

  // For rows from `column` on, by their own numbers.
  HEADRACE_HD Scalar* operator[](Index column) const {
    return data + (packed_size(rows - first, column - first) - column);
  }
};

}  // namespace headrace::dense
