// The symbolic half of a sparse product: each row's set of columns, from a source that may name a column many
// times. One pass counts and another fills, so nothing is stored for the repeats. Files that use it are
// PORTABLE.
//
// source(row, first, step, add) calls add(column) for one part in `step` of the row's columns. On the CPU it
// may also add -1, which is no column, to save itself a branch.
#pragma once

#include <optional>

#include "runtime/parallel.hpp"
#include "sparse/block_matrix.hpp"
#include "sparse/cpu/collect_pattern.hpp"

#ifdef __CUDACC__
#include "sparse/cuda/collect_pattern.cuh"
#endif

namespace headrace {

// Nothing where the pattern would have more than shape.most_entries.
template <class Source>
std::optional<BlockPattern> collect_pattern(Device& device, PatternShape shape, const Source& source,
                                            ColumnOrder order = ColumnOrder::rising) {
  if (shape.rows == 0) return BlockPattern{0, Buffer<Count>::zeros(device, 1)};
  const auto collect = [&](const auto& collector) -> std::optional<BlockPattern> {
    BlockPattern pattern = {shape.rows, {device, Count{shape.rows} + 1}};
    collector.count(pattern.offsets.data());
    const Count entries = lengths_to_offsets(device, pattern.offsets);
    if (entries > shape.most_entries) return std::nullopt;
    pattern.indices = {device, entries};
    collector.fill(pattern.offsets.data(), pattern.indices.data());
    return pattern;
  };
#ifdef __CUDACC__
  if (device.is_gpu()) return collect(gpu::PatternCollector<Source>(device, shape, source));
#endif
  return collect(cpu::PatternCollector<Source>(device, shape, order, source));
}

}  // namespace headrace
