// The symbolic half of a sparse product: each row's sorted set of columns, from a source that may name a
// column many times. One pass counts and another fills, so nothing is stored for the repeats. Files that use
// it are PORTABLE.
//
// source(row, first, step, add) calls add(column) for one part in `step` of the row's columns.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "runtime/cpu/thread_scratch.hpp"
#include "runtime/parallel.hpp"
#include "sparse/block_matrix.hpp"

namespace headrace {

struct PatternShape {
  Index rows;
  Index columns;
  // About how many columns the source names in all.
  Count steps;
  Count most_entries;
};

}  // namespace headrace

#ifdef __CUDACC__
#include "sparse/cuda/collect_pattern.cuh"
#endif

namespace headrace {
namespace cpu {

template <class Source>
class PatternCollector {
 public:
  PatternCollector(Device& device, PatternShape shape, const Source& source)
      : device_(device), shape_(shape), source_(source) {}

  void count(Count* lengths) const {
    for_rows([&](Index row, std::span<Index> columns) { lengths[row] = std::ssize(columns); });
  }

  void fill(const Count* offsets, Index* indices) const {
    for_rows([&](Index row, std::span<Index> columns) {
      Index* to = indices + offsets[row];
      if (columns.size() > longest_ranked) {
        std::partial_sort_copy(columns.begin(), columns.end(), to, to + columns.size());
        return;
      }
      for (const Index column : columns) {
        Index rank = 0;
        for (const Index other : columns) rank += other < column ? 1 : 0;
        to[rank] = column;
      }
    });
  }

 private:
  // Counting the smaller columns has no branch to mispredict, and beats a sort up to here.
  static constexpr std::size_t longest_ranked = 160;

  template <class Finish>
  void for_rows(const Finish& finish) const {
    // The last row in which each column was seen, and then the row's columns.
    const ThreadScratch<Index> scratch(device_, 2 * Count{shape_.columns} + 1, -1);
    for_ranges(device_, shape_.rows, shape_.steps, [&](Range rows) {
      Index* seen_in = scratch.own();
      Index* found = seen_in + shape_.columns;
      const Source source = source_;
      for (auto row = static_cast<Index>(rows.first); row < rows.last; ++row) {
        std::size_t count = 0;
        source(row, 0, 1, [&](Index column) {
          found[count] = column;
          count += seen_in[column] != row ? 1 : 0;
          seen_in[column] = row;
        });
        finish(row, {found, count});
      }
    });
  }

  Device& device_;
  PatternShape shape_;
  Source source_;
};

}  // namespace cpu

// Nothing where the pattern would have more than shape.most_entries.
template <class Source>
std::optional<BlockPattern> collect_pattern(Device& device, PatternShape shape, const Source& source) {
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
  return collect(cpu::PatternCollector<Source>(device, shape, source));
}

}  // namespace headrace
