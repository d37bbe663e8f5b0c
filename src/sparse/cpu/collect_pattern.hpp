// The CPU side of sparse/collect_pattern.hpp. A thread marks each column with the last row that named it. The
// count keeps what it finds as far as its room goes, so that the fill seldom reads the source again.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "runtime/cpu/thread_scratch.hpp"
#include "runtime/cpu/threads.hpp"
#include "sparse/pattern_shape.hpp"

namespace headrace::cpu {

template <class Source>
class PatternCollector {
 public:
  PatternCollector(Device& device, PatternShape shape, ColumnOrder order, const Source& source)
      : device_(device),
        shape_(shape),
        order_(order),
        source_(source),
        room_per_row_(smaller(shape.steps / usual_repeats, shape.most_entries) / shape.rows),
        kept_(device, room_per_row_ * shape.rows) {}

  void count(Count* lengths) const {
    for_rows([&](Index row, Finder& finder, std::span<Index>& room) {
      const std::span<const Index> columns = finder.find(row);
      lengths[row] = std::ssize(columns);
      if (columns.size() <= room.size()) std::ranges::copy(columns, take(room, columns.size()).begin());
    });
  }

  void fill(const Count* offsets, Index* indices) const {
    for_rows([&](Index row, Finder& finder, std::span<Index>& room) {
      const std::size_t length = offsets[row + 1] - offsets[row];
      write_row(length <= room.size() ? take(room, length) : finder.find(row), indices + offsets[row]);
    });
  }

 private:
  // A mesh's products name each column at least this often.
  static constexpr Count usual_repeats = 3;
  // Counting the smaller columns has no branch to mispredict, and beats a sort up to here.
  static constexpr std::size_t longest_ranked = 160;

  struct Finder {
    Source source;
    // From the column -1 on.
    Index* seen_in;
    Index* found;

    [[gnu::flatten]] std::span<Index> find(Index row) const {
      Index* const seen = seen_in;
      Index* next = found;
      seen[-1] = row;
      source(row, 0, 1, [&](Index column) {
        *next = column;
        next += seen[column] != row ? 1 : 0;
        seen[column] = row;
      });
      return {found, next};
    }
  };

  static std::span<Index> take(std::span<Index>& room, std::size_t length) {
    return std::exchange(room, room.subspan(length)).first(length);
  }

  void write_row(std::span<const Index> columns, Index* to) const {
    if (order_ == ColumnOrder::any) {
      std::ranges::copy(columns, to);
    } else if (columns.size() > longest_ranked) {
      std::partial_sort_copy(columns.begin(), columns.end(), to, to + columns.size());
    } else {
      for (const Index column : columns) {
        Index rank = 0;
        for (const Index other : columns) rank += other < column ? 1 : 0;
        to[rank] = column;
      }
    }
  }

  // Each call cuts the rows into the same ranges, and the rows of a range share their room.
  template <class Body>
  void for_rows(const Body& body) const {
    const ThreadScratch<Index> scratch(device_, 2 * (Count{shape_.columns} + 1), -1);
    for_ranges(device_, shape_.rows, shape_.steps, [&](Range rows) {
      Index* seen_in = scratch.own() + 1;
      Finder finder = {source_, seen_in, seen_in + shape_.columns};
      std::span<Index> room =
          kept_.span().subspan(rows.first * room_per_row_, (rows.last - rows.first) * room_per_row_);
      for (auto row = static_cast<Index>(rows.first); row < rows.last; ++row) body(row, finder, room);
    });
  }

  Device& device_;
  PatternShape shape_;
  ColumnOrder order_;
  Source source_;
  Count room_per_row_;
  Buffer<Index> kept_;
};

}  // namespace headrace::cpu
