// Columns of a dense matrix in blocks. Each block has the rows from its first column's diagonal down, column
// by column, so it is an ordinary matrix with its own stride.
#pragma once

#include "runtime/complex.hpp"

namespace headrace::dense {

inline constexpr Index block_side = 32;

HEADRACE_HD constexpr Count block_columns_size(Count rows, Index columns) {
  const Count start = columns & -block_side;
  return start * rows - start * (start - block_side) / 2 + (columns - start) * (rows - start);
}

// Some of one block's columns, with the rows by their own numbers.
template <class Scalar>
struct Strided {
  Scalar* data;
  Index stride;

  HEADRACE_HD Scalar& operator()(Index row, int column) const { return (data + column * stride)[row]; }
  // With the rows counted from this one.
  HEADRACE_HD Strided below(Index row) const { return {data + row, stride}; }
};

template <class Scalar>
struct BlockColumns {
  Scalar* data;
  Index rows;
  // It holds the columns from this one on.
  Index first;

  HEADRACE_HD Index block_start(Index column) const { return first + ((column - first) & -block_side); }

  // For rows from its block's start on, by their own numbers.
  HEADRACE_HD Scalar* operator[](Index column) const {
    return data + (block_columns_size(rows - first, column - first) - block_start(column));
  }
  HEADRACE_HD Strided<Scalar> from(Index column) const {
    return {(*this)[column], rows - block_start(column)};
  }
};

}  // namespace headrace::dense
