// Columns of a dense matrix in blocks. Each block has the rows from its first column's diagonal down, column
// by column, so it is an ordinary matrix with its own stride.
#pragma once

#include "runtime/complex.hpp"

namespace headrace::dense {

// A block has 2^block_bits columns.
HEADRACE_HD constexpr Count block_columns_size(Count rows, Count columns, int block_bits) {
  const Count start = columns >> block_bits << block_bits;
  return start * rows - start * (start - (Count{1} << block_bits)) / 2 + (columns - start) * (rows - start);
}

template <class Scalar>
struct BlockColumns {
  Scalar* data;
  Index rows;
  // It holds the columns from this one on.
  Index first;
  int block_bits;

  HEADRACE_HD Index block_start(Index column) const {
    return first + ((column - first) >> block_bits << block_bits);
  }
  HEADRACE_HD Index stride(Index column) const { return rows - block_start(column); }

  // For rows from its block's start on, by their own numbers.
  HEADRACE_HD Scalar* operator[](Index column) const {
    return data + (block_columns_size(rows - first, column - first, block_bits) - block_start(column));
  }
};

}  // namespace headrace::dense
