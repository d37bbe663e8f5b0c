// Several vectors that share each pass over a matrix are interleaved: row i of column c is at i * width + c.
// One read of a row's place then serves them all.
#pragma once

#include "runtime/portable.hpp"

namespace headrace {

// A width is a power of two up to this. A row is then a line of the cache.
inline constexpr int max_vectors = 8;

struct Extent {
  Count rows;
  int width = 1;

  HEADRACE_HD Count size() const { return rows * width; }
};

// `flags` is null, or has one for each column.
HEADRACE_HD inline bool are_all_set(const int* flags, int width) {
  bool are_set = flags != nullptr;
  for (int c = 0; are_set && c < width; ++c) are_set = flags[c] != 0;
  return are_set;
}

}  // namespace headrace
