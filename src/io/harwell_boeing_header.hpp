// The lines that open a Harwell-Boeing or Rutherford-Boeing file. The counts of lines in it are often wrong,
// and are not used.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "io/fortran_fields.hpp"
#include "io/symmetry.hpp"

namespace headrace::io {

// A matrix or vectors, column after column.
struct BoeingArray {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;
  bool is_sparse = true;
  bool is_complex = false;  // if so, a value is two fields
  Symmetry symmetry = Symmetry::general;
  FortranFormat pointer_format;
  FortranFormat index_format;
  std::optional<FortranFormat> value_format;  // none for a pattern
};

// What follows, in this order. Rutherford-Boeing keeps vectors in a file of their own, with no matrix.
struct BoeingHeader {
  std::optional<BoeingArray> matrix;
  std::optional<BoeingArray> vectors;
  bool has_guess = false;
  bool has_more = false;  // guesses or solutions
};

// Whether `start`, the first bytes of a file, has such a header.
bool has_boeing_header(std::string_view start);

// Leaves `text` at the first line of data.
BoeingHeader read_boeing_header(TextReader& text, bool allow_complex);

}  // namespace headrace::io
