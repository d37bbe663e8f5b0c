// From a rule for one row to CSR arrays: count each block of rows, then fill the blocks in parallel.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "base/tasks.hpp"
#include "gallery/problems.hpp"

namespace headrace::gallery {

// `row_length(row)` counts a row's entries. `make_row(row, emit)` calls `emit(column, value)` for each of
// them, by rising column.
template <class RowLength, class MakeRow>
HostCsr build_rows(RowRange range, std::int64_t columns, int threads, const RowLength& row_length,
                   const MakeRow& make_row) {
  // Long enough that threads seldom fault in the same huge page at once.
  const Blocks blocks{.size = range.end - range.begin, .length = 1 << 15};
  std::vector<std::int64_t> block_offsets(blocks.count() + 1, 0);
  run_tasks(blocks.count(), threads, [&](std::int64_t block, int /*worker*/) {
    std::int64_t entries = 0;
    for (auto row = blocks.begin(block); row < blocks.end(block); ++row) {
      entries += row_length(range.begin + row);
    }
    block_offsets[block + 1] = entries;
  });
  std::partial_sum(block_offsets.begin(), block_offsets.end(), block_offsets.begin());

  HostCsr matrix{.rows = blocks.size, .columns = columns};
  matrix.row_offsets.resize(blocks.size + 1);
  matrix.column_indices.resize(block_offsets.back());
  matrix.values.resize(block_offsets.back());
  run_tasks(blocks.count(), threads, [&](std::int64_t block, int /*worker*/) {
    std::int64_t entry = block_offsets[block];
    for (auto row = blocks.begin(block); row < blocks.end(block); ++row) {
      make_row(range.begin + row, [&](std::int64_t column, double value) {
        matrix.column_indices[entry] = static_cast<std::int32_t>(column);
        matrix.values[entry++] = value;
      });
      matrix.row_offsets[row + 1] = entry;
    }
  });
  return matrix;
}

}  // namespace headrace::gallery
