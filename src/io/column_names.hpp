// What the name of a table's column says of it.
#pragma once

#include <string_view>

namespace headrace::io {

// Of a column that numbers or names the rows, such as "node" or "Row No.".
bool is_label_name(std::string_view name);

// Of the indices of triplets.
bool is_row_name(std::string_view name);
bool is_column_name(std::string_view name);

// Such as "kN" or "[mm]".
bool is_unit(std::string_view name);

// As "b1" and "b2", or "fx" and "fy", which hold the same kind of value.
bool are_of_one_series(std::string_view first, std::string_view second);

}  // namespace headrace::io
