// Scales that bring a matrix's entries near 1, so that pivots can be compared whatever the units. They are
// powers of two, which change no digit.
#pragma once

#include "solve/direct/factors.hpp"
#include "solve/direct/square_matrix.hpp"

namespace headrace::direct {

struct Scales {
  Buffer<double> rows;
  Buffer<double> columns;
};

// The same for rows and columns. A row with no diagonal entry gets a largest entry near 1.
Scales scale_diagonal(Device& device, const SquareMatrix& a);

// The rows to a largest entry near 1, and then the columns. `columns` is the transpose's pattern.
Scales scale_rows_first(Device& device, const SquareMatrix& a, const TransposedPattern& columns);

// Ruiz's iteration, until every row's and column's largest entry is near 1. `columns` is null for a symmetric
// matrix.
void equilibrate(Device& device, const SquareMatrix& a, const TransposedPattern* columns, Scales& scales);

struct WeakDiagonal {
  Count zeros = 0;
  // Besides those.
  Count small = 0;

  HEADRACE_HD void operator+=(const WeakDiagonal& other) {
    zeros += other.zeros;
    small += other.small;
  }
};

// Of an equilibrated matrix: the entries that would be poor pivots.
WeakDiagonal count_weak_diagonal(Device& device, const SquareMatrix& a, const Scales& scales);

// Fills the flags that a view reads as `is_empty`.
void mark_empty_rows(Device& device, const SquareMatrix& matrix, const ScaledMatrix& view, bool* flags);

}  // namespace headrace::direct
