// Sparse matrices in compressed sparse row (CSR) form, as they enter the library.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <ranges>
#include <span>

#include "headrace/host_array.hpp"
#include "headrace/values.hpp"

namespace headrace {

// The most rows or columns of a matrix on one device, and twice the most of a complex one. The count of
// non-zeros has no such limit.
inline constexpr std::int64_t max_dimension = std::numeric_limits<std::int32_t>::max() - (1 << 20);

// A view of signed 32- or 64-bit indices, made from a vector, an array or a span.
class IndexView {
 public:
  IndexView() = default;

  template <std::ranges::contiguous_range Range, class Index = std::ranges::range_value_t<Range>>
    requires std::signed_integral<Index> && (sizeof(Index) == 4 || sizeof(Index) == 8)
  IndexView(const Range& indices)
      : data_(std::ranges::data(indices)), size_(std::ranges::size(indices)), is_wide_(sizeof(Index) == 8) {}

  const void* data() const { return data_; }
  std::size_t size() const { return size_; }
  bool is_wide() const { return is_wide_; }

 private:
  const void* data_ = nullptr;
  std::size_t size_ = 0;
  bool is_wide_ = false;
};

// Arrays that the caller owns, each in host or device memory. Indices count from 0. The entries of a row may
// come in any order, and duplicates are summed.
struct CsrView {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  IndexView row_offsets;  // rows + 1 of them
  IndexView column_indices;
  ValueView values;
};

// A matrix in host memory. Those that the library returns have each row sorted by column, with duplicates
// summed and zeros left out.
struct HostCsr {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  HostArray<std::int64_t> row_offsets = {0};
  HostArray<std::int32_t> column_indices;
  HostArray<double> values;
  // If so, `values` has two for each entry: its real and its imaginary part.
  bool is_complex = false;

  std::int64_t nonzeros() const { return static_cast<std::int64_t>(values.size()) / (is_complex ? 2 : 1); }
  CsrView view() const {
    return {rows,
            columns,
            row_offsets,
            column_indices,
            {values.data(), static_cast<std::size_t>(nonzeros()),
             is_complex ? ScalarType::complex128 : ScalarType::float64}};
  }
};

}  // namespace headrace
