// Sums a level's fronts. A block of threads takes a strip of columns, and the children one after another, so
// each sum has one order.
#pragma once

#include "runtime/thread_block.hpp"
#include "solve/direct/batched/levels.hpp"

namespace headrace::direct::batched {

inline constexpr Index strip_columns = 16;
inline constexpr Index strips_per_tile = tile_side / strip_columns;

struct NothingShared {};

// Its items are the strips of each row tile. The level's memory starts as zeros.
template <class Scalar>
struct AssembleStrips {
  static constexpr int threads_per_column = 8;

  Batch batch;
  const Front* all_fronts;
  const Index* children;
  const Index* boundaries;
  const Index* places;
  ScaledMatrix matrix;
  LevelMemory<Scalar> own;
  LevelMemory<Scalar> below;
  int halves;
  bool conjugates;
  double shift;

  HEADRACE_HD void operator()(Count item, ThreadBlock block, NothingShared& /*shared*/) const {
    Count tile = item / strips_per_tile;
    const Front front = batch.find(Cut::row_tiles, tile);
    const auto first = static_cast<Index>(tile * tile_side + item % strips_per_tile * strip_columns);
    if (first >= front.size) return;
    const Index last = smaller(first + strip_columns, front.size);
    if (first < front.pivots) add_entries(block, front, first, smaller(last, front.pivots));
    for (Index i = 0; i < front.children; ++i)
      add_child(block, front, all_fronts[children[front.first_child + i]], first, last);
  }

  HEADRACE_HD Index place_of(const Front& front, Index row) const {
    if (row < front.first_pivot + front.pivots) return row - front.first_pivot;
    const Index* rows = boundaries + front.boundary_start;
    return front.pivots +
           static_cast<Index>(first_where(0, front.boundary(), [&](Count i) { return rows[i] >= row; }));
  }

  HEADRACE_HD void add_entries(ThreadBlock block, const Front& front, Index first, Index last) const {
    block.for_each((last - first) * threads_per_column, [&](Index i) {
      const Index j = first + i / threads_per_column;
      const Index line = front.first_pivot + j;
      for (int half = 0; half < halves; ++half) {
        Scalar* column = own.factor(front, half)[j];
        // A symmetric matrix's row stands for its column.
        matrix.visit<Scalar>(
            half == halves - 1, line, line + half, i % threads_per_column, threads_per_column,
            [&](Index row, Scalar value) { column[place_of(front, row)] = conjugate_if(conjugates, value); });
      }
    });
    block.for_each(last - first, [&](Index i) {
      Scalar& diagonal = own.factor(front, 0)[first + i][first + i];
      diagonal = matrix.shifted(front.first_pivot + first + i, diagonal, shift);
    });
  }

  HEADRACE_HD void add_child(ThreadBlock block, const Front& front, const Front& child, Index first,
                             Index last) const {
    const Index* to = places + child.boundary_start;
    const auto first_from = [&](Index place) {
      return static_cast<Index>(first_where(0, child.boundary(), [&](Count i) { return to[i] >= place; }));
    };
    const Index begin = first_from(first);
    const Index end = first_from(last);
    const Index rows = child.boundary() - begin;
    if (begin == end) return;
    block.for_each(rows * (end - begin), [&](Index at) {
      const Index i = begin + at % rows;
      const Index j = begin + at / rows;
      for (int half = 0; half < halves && i >= j; ++half)
        own.holding(front, half, to[j])[to[j]][to[i]] +=
            below.contribution(child, half)[child.pivots + j][child.pivots + i];
    });
  }
};

}  // namespace headrace::direct::batched
