// The banner and the size line of a Matrix Market file.
#pragma once

#include <cstdint>
#include <string_view>

#include "io/symmetry.hpp"
#include "io/text_reader.hpp"

namespace headrace::io {

struct MatrixMarketHeader {
  bool is_vector = false;  // its entries have no column index
  bool is_array = false;
  bool is_pattern = false;
  bool is_complex = false;
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  std::int64_t entries = 0;  // the lines of data that must follow
  std::int64_t size_line = 0;
};

// Whether a line of `start`, the first bytes of a file, is meant as a banner.
bool has_matrix_market_banner(std::string_view start);

// Leaves `text` at the line after the size.
MatrixMarketHeader read_matrix_market_header(TextReader& text, bool allow_complex);

}  // namespace headrace::io
