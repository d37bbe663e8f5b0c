// Vectors in host memory.
#pragma once

#include <cstdint>
#include <span>

#include "headrace/host_array.hpp"
#include "headrace/values.hpp"

namespace headrace {

// One or more vectors of the same length, stored one after another.
struct HostDense {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  HostArray<double> values;
  // If so, `values` has two for each row: its real and its imaginary part. So has a column.
  bool is_complex = false;

  std::span<double> column(std::int64_t index) {
    return std::span(values).subspan(index * length(), length());
  }
  std::span<const double> column(std::int64_t index) const {
    return std::span(values).subspan(index * length(), length());
  }

  // All columns, as a Solver takes them.
  MutableValueView view() { return {values.data(), static_cast<std::size_t>(rows * columns), type()}; }
  ValueView view() const { return {values.data(), static_cast<std::size_t>(rows * columns), type()}; }

  ScalarType type() const { return is_complex ? ScalarType::complex128 : ScalarType::float64; }
  // Of a column, in doubles.
  std::int64_t length() const { return is_complex ? 2 * rows : rows; }
};

}  // namespace headrace
