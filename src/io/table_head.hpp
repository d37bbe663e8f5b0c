// The top of a table. Lines before the first number are headings. The first line of numbers settles the
// separator and the count of columns.
#pragma once

#include <string>
#include <vector>

#include "io/table_line.hpp"
#include "io/text_reader.hpp"

namespace headrace::io {

// The text is no table at all.
struct NoNumbers : FormatError {
  using FormatError::FormatError;
};

struct TableHead {
  char separator = blanks;
  std::size_t fields = 0;
  // A first column of row labels that has no name, or holds words. It is not read.
  std::size_t label_fields = 0;
  // One for each of the other columns, or none.
  std::vector<std::string> names;
  // Whether the heading shows that a comma separates columns.
  bool vouches_for_commas = false;
  // Whether the first row is 0, 1, 2 and so on, which is also how pandas heads columns that have no names.
  bool counts_columns = false;
  std::int64_t first_line = 0;
  std::string first_row;
};

// Leaves `text` at the first line of numbers.
TableHead read_table_head(TextReader& text, const FormatChoice& format);

}  // namespace headrace::io
