// One line of a table of numbers: its separator, its fields, and what its commas may mean.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace headrace::io {

using Fields = std::vector<std::string_view>;

// As a separator, any run of spaces and tabs.
inline constexpr char blanks = ' ';

// The line without its comment; empty too if it has only empty cells.
std::string_view strip_line(std::string_view line);
// What pandas writes for a missing value in a table of one column.
bool is_lone_empty_cell(std::string_view line);

// With `prefers_decimal_comma`, "1,5" is one field.
char separator_of(std::string_view line, bool prefers_decimal_comma);

// Drops quotes, and the empty fields that separators at the end of a line make.
void split_fields(std::string_view line, char separator, Fields& fields);

bool is_all_digits(std::string_view text);

// Such as "-1,5e3".
std::optional<double> parse_decimal_comma(std::string_view field);
// Such as "1,234".
bool could_have_thousands_comma(std::string_view field);
// "1,5" is two columns or a decimal comma, and "1,234.5" two columns or a separator of thousands.
bool could_be_one_number(std::string_view line);

}  // namespace headrace::io
