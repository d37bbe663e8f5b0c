#include "sparse/refusals.hpp"

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "sparse/conversion.hpp"

namespace headrace {

void check_shape(const CsrView& view) {
  const bool is_complex = view.values.is_complex();
  const Count most = max_dimension / doubles_per_number(is_complex);
  if (view.rows < 0 || view.columns < 0 || view.rows > most || view.columns > most) {
    throw InputError(fmt::format("a {}matrix may have 0 to {} rows and columns; this one is {} x {}",
                                 is_complex ? "complex " : "", most, view.rows, view.columns));
  }
  if (static_cast<Count>(view.row_offsets.size()) != view.rows + 1) {
    throw InputError(fmt::format("a matrix of {} rows needs {} row offsets; got {}", view.rows, view.rows + 1,
                                 view.row_offsets.size()));
  }
  if (view.column_indices.size() != view.values.size()) {
    throw InputError(fmt::format("the matrix has {} column indices but {} values", view.column_indices.size(),
                                 view.values.size()));
  }
}

void check_block_size(int block) {
  if (block < 0 || block > max_node_unknowns)
    throw InputError(fmt::format("the block size must be 1 to {}; got {}", max_node_unknowns, block));
}

void check_length(std::string_view name, std::size_t length, Count expected, std::string_view dimension) {
  if (static_cast<Count>(length) != expected) {
    throw InputError(fmt::format("{} has the wrong length: {} values, but the matrix has {} {}", name, length,
                                 expected, dimension));
  }
}

void check_holds_complex(std::string_view name, ScalarType type, bool must, std::string_view cause) {
  if (must && !is_complex(type)) throw InputError(fmt::format("{} must be complex, since {}", name, cause));
}

void refuse_offset_ends(Count first, Count last, Count entries) {
  throw InputError(
      fmt::format("the row offsets run from {} to {}, but must run from 0 to the count of values, {}{}",
                  first, last, entries, first == 1 ? "; indices count from 0" : ""));
}

void refuse_falling_offsets(Count row) {
  throw InputError(
      fmt::format("the row offsets fall: row_offsets[{}] is below row_offsets[{}]", row + 1, row));
}

void refuse_column_index(Count entry, Count columns) {
  throw InputError(fmt::format(
      "column_indices[{}] is out of range: the matrix has {} columns, counted from 0", entry, columns));
}

void refuse_not_finite(const MatrixEntry& entry) {
  throw InputError(
      fmt::format("the matrix has a value that is not finite: {} in row {}, column {} (counted from 1)",
                  entry.value, entry.row + 1, entry.column + 1));
}

void refuse_ellrt_padding(Count longest_row, Index rows, Count entries) {
  const double mean = static_cast<double>(entries) / rows;
  throw InputError(fmt::format(
      "the layout ellr-t does not suit this matrix: padding every row to the longest, {} entries "
      "against a mean of {:.1f}, would take {:.0f} times the memory; use the layout auto, packed or csr",
      longest_row, mean, longest_row / mean));
}

}  // namespace headrace
