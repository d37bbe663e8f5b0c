// Vectors in host memory.
#pragma once

#include <cstdint>
#include <span>

#include "headrace/host_array.hpp"

namespace headrace {

// One or more vectors of the same length, stored one after another.
struct HostDense {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  HostArray<double> values;

  std::span<double> column(std::int64_t index) { return std::span(values).subspan(index * rows, rows); }
  std::span<const double> column(std::int64_t index) const {
    return std::span(values).subspan(index * rows, rows);
  }
};

}  // namespace headrace
