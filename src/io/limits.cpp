#include "io/limits.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "headrace/csr.hpp"
#include "io/format_error.hpp"

namespace headrace::io {
namespace {

constexpr std::int64_t free_length = 200'000'000;
constexpr std::int64_t length_per_entry = 100;

// Real matrices shrink by 3 to 50 times, and one line repeated for ever by 700 or more.
constexpr std::int64_t free_expanded_bytes = 1'000'000'000;
constexpr std::int64_t max_expansion = 500;

void check_length(std::int64_t length, std::int64_t rows, std::int64_t columns, std::int64_t entries) {
  if (length > free_length && length / length_per_entry > entries) {
    refuse("the size is {} x {} but there are only {} entries; past a length of {}, one in {} must be stored",
           rows, columns, entries, free_length, length_per_entry);
  }
}

}  // namespace

void check_shape(std::int64_t rows, std::int64_t columns, std::int64_t stored_entries) {
  if (rows < 0 || columns < 0) refuse("the size {} x {} is negative", rows, columns);
  if (rows > max_dimension || columns > max_dimension) {
    refuse("the size {} x {} is past the limit of {} rows or columns", rows, columns, max_dimension);
  }
  check_length(std::max(rows, columns), rows, columns, stored_entries);
}

void check_dense_size(std::int64_t rows, std::int64_t columns, std::int64_t stored_entries) {
  check_length(rows * columns, rows, columns, stored_entries);
}

void check_expansion(std::int64_t compressed_bytes, std::int64_t expanded_bytes) {
  if (expanded_bytes > free_expanded_bytes && expanded_bytes / max_expansion > compressed_bytes) {
    refuse("the compressed data expands past {} at more than {} to 1; if that is meant, decompress it first",
           format_bytes(free_expanded_bytes), max_expansion);
  }
}

}  // namespace headrace::io
