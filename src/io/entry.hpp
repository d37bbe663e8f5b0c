// The entries of a matrix between its file and its rows.
#pragma once

#include <cstdint>

#include "io/symmetry.hpp"

namespace headrace::io {

// Indices count from 0 and are in range. A complex entry is two of these in a row, for its real and its
// imaginary part. Whatever moves entries goes by their rows and is stable, so the two stay together.
struct Entry {
  std::int32_t row;
  std::int32_t tagged_column;  // complemented in a mirror image, which keeps an entry at 16 bytes
  double value;

  // What a symmetric file implies across the diagonal.
  Entry mirror_image() const { return {tagged_column, ~row, value}; }
  bool is_mirror_image() const { return tagged_column < 0; }
  std::int32_t column() const { return is_mirror_image() ? ~tagged_column : tagged_column; }
};

// Writes at `next` what a stored value stands for, which for a zero is nothing, and returns the end.
template <class Out>
[[gnu::always_inline]] inline Out put_entry(Out next, std::int32_t row, std::int32_t column, Scalar value,
                                            bool is_complex, Symmetry symmetry = Symmetry::general) {
  if (value == 0.0) return next;
  *next++ = Entry{row, column, value.real()};
  if (is_complex) *next++ = Entry{row, column, value.imag()};
  if (symmetry == Symmetry::general) return next;
  if (row == column) {
    check_diagonal(row, value, symmetry);
    return next;
  }
  const Scalar image = mirror_value(value, symmetry);
  *next++ = Entry{row, column, image.real()}.mirror_image();
  if (is_complex) *next++ = Entry{row, column, image.imag()}.mirror_image();
  return next;
}

}  // namespace headrace::io
