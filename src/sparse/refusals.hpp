// The InputErrors of this engine, worded in one place.
#pragma once

#include <cstddef>
#include <string_view>

#include "headrace/csr.hpp"
#include "sparse/survey.hpp"

namespace headrace {

// The checks of a view that need no look at its arrays' contents.
void check_shape(const CsrView& view);
// Of a mesh node, with 0 for unknown.
void check_block_size(int block);
// `name` is a vector's, and `dimension` is "rows" or "columns".
void check_length(std::string_view name, std::size_t length, Count expected, std::string_view dimension);

// Of an array that is written, where it `must` for that cause.
void check_holds_complex(std::string_view name, ScalarType type, bool must, std::string_view cause);

[[noreturn]] void refuse_offset_ends(Count first, Count last, Count entries);
[[noreturn]] void refuse_falling_offsets(Count row);
[[noreturn]] void refuse_column_index(Count entry, Count columns);
[[noreturn]] void refuse_not_finite(const MatrixEntry& entry);
[[noreturn]] void refuse_ellrt_padding(Count longest_row, Index rows, Count entries);

}  // namespace headrace
