// What follows the elimination of some pivots: their columns of L and rows of U, and the update of later
// ones.
#pragma once

#include "solve/direct/batched/diagonal_block.hpp"

namespace headrace::direct::batched {

template <class Scalar>
struct PanelState {
  SharedMatrix<Scalar, block_side, block_side> factor;
  SharedMatrix<Scalar, block_side, block_side> rows;
};

// Below a diagonal block, L = A Y' D^-1, and the like for U. Its items are each row tile's halves, of each
// half.
template <class Scalar>
struct SolvePanels {
  static constexpr int pieces = tile_side / block_side;

  Batch batch;
  LevelMemory<Scalar> memory;
  const Pivot<Scalar>* pivots;
  Index first;
  int halves;
  bool conjugates;

  HEADRACE_HD void operator()(Count item, ThreadBlock block, PanelState<Scalar>& state) const {
    const auto half = static_cast<int>(item % halves);
    Count tile = item / halves / pieces;
    const Front front = batch.find(Cut::row_tiles, tile);
    const int side = smaller(block_side, front.pivots - first);
    const auto top = static_cast<Index>(tile * tile_side + item / halves % pieces * block_side);
    const Index begin = larger(top, first + side);
    const int rows = smaller(top + block_side, front.size) - begin;
    if (rows <= 0) return;

    const dense::BlockColumns<Scalar> own = memory.factor(front, half);
    const dense::BlockColumns<Scalar> other = memory.factor(front, 1 - half);
    const Pivot<Scalar>* d = pivots + front.first_pivot + first;
    block.for_each(side * side, [&](int at) {
      const int turn = at % side;
      const int partner = turn + d[turn].partner_offset;
      const Scalar* line = other[first + at / side] + first;
      state.factor(at / side, turn) = conjugate_if(conjugates, line[turn]) * d[turn].inverse_own +
                                      conjugate_if(conjugates, line[partner]) * d[partner].inverse_coupling;
    });
    block.for_each(rows * side, [&](int at) {
      state.rows(at % rows, at / rows) = own[first + at / rows][begin + at % rows];
    });
    block.for_each(rows * side, [&](int at) {
      Scalar sum = 0;
      for (int k = 0; k < side; ++k) sum += state.rows(at % rows, k) * state.factor(k, at / rows);
      own[first + at / rows][begin + at % rows] = sum;
    });
  }
};

// An entry of D U for the half 0, and of the transpose of L D for the half 1.
template <class Scalar>
HEADRACE_HD Scalar weighted_entry(dense::BlockColumns<Scalar> other, const Pivot<Scalar>* d, bool conjugates,
                                  Index pivot, Index column) {
  const Scalar value = d[pivot].own * conjugate_if(conjugates, other[pivot][column]);
  const int offset = d[pivot].partner_offset;
  return offset == 0 ? value
                     : value + d[pivot].coupling * conjugate_if(conjugates, other[pivot + offset][column]);
}

inline constexpr int update_depth = 16;
inline constexpr int update_threads = 256;

template <class Scalar>
struct TileState {
  SharedMatrix<Scalar, tile_side, update_depth> left;
  SharedMatrix<Scalar, tile_side, update_depth> right;
};

// Subtracts the product of some pivots from tiles of later columns. Each of its threads has 4 x 4 entries.
template <class Scalar>
struct UpdateTiles {
  static constexpr int spread = 16;
  static constexpr int each = tile_side / spread;

  Batch batch;
  LevelMemory<Scalar> memory;
  const Pivot<Scalar>* pivots;
  Index first_pivot;
  Index last_pivot;
  // Within a panel: its end. The items are then so many tiles for each row tile. Otherwise 0, and they are
  // the triangle's tiles. Each is there for each half.
  Index panel_end;
  int column_tiles;
  int halves;
  bool conjugates;
  bool skips_large;

  HEADRACE_HD void operator()(Count item, ThreadBlock block, TileState<Scalar>& state) const {
    const auto half = static_cast<int>(item % halves);
    Count tile = item / halves / column_tiles;
    const Front front = batch.find(panel_end > 0 ? Cut::row_tiles : Cut::triangle_tiles, tile);
    Count row_tile = tile;
    Count column_tile = last_pivot / tile_side + item / halves % column_tiles;
    if (panel_end == 0) {
      row_tile = first_where(0, divide_up(front.size, tile_side),
                             [&](Count row) { return (row + 1) * (row + 2) / 2 > tile; });
      column_tile = tile - row_tile * (row_tile + 1) / 2;
    }
    const Index last = smaller(last_pivot, front.pivots);
    const auto top = static_cast<Index>(row_tile * tile_side);
    const auto left = static_cast<Index>(column_tile * tile_side);
    const Index begin = larger(left, last);
    const Index end =
        smaller(left + tile_side, panel_end > 0 ? smaller(panel_end, front.pivots) : front.size);
    if (begin >= end || top < left || (skips_large && front.size >= large_front)) return;
    update(block, state, front, half, last, top, left, begin, end);
  }

  HEADRACE_HD void update(ThreadBlock block, TileState<Scalar>& state, const Front& front, int half,
                          Index last, Index top, Index left, Index begin, Index end) const {
    const dense::BlockColumns<Scalar> own = memory.factor(front, half);
    const dense::BlockColumns<Scalar> other = memory.factor(front, 1 - half);
    Scalar sums[ThreadBlock::turns(update_threads)][each][each] = {};
    for (Index first = first_pivot; first < last; first += update_depth) {
      const int depth = smaller<int>(update_depth, last - first);
      block.for_each(tile_side * depth, [&](int at) {
        const int line = at % tile_side;
        const int k = at / tile_side;
        state.left(line, k) =
            top + line >= last && top + line < front.size ? own[first + k][top + line] : Scalar(0);
        state.right(line, k) =
            left + line >= begin && left + line < end
                ? weighted_entry(other, pivots + front.first_pivot, conjugates, first + k, left + line)
                : Scalar(0);
      });
      block.for_lanes<update_threads>([&](int lane, int turn) {
        for (int k = 0; k < depth; ++k) {
          for (int j = 0; j < each; ++j) {
            for (int i = 0; i < each; ++i)
              sums[turn][j][i] +=
                  state.left(lane % spread + i * spread, k) * state.right(lane / spread + j * spread, k);
          }
        }
      });
    }
    block.for_lanes<update_threads>([&](int lane, int turn) {
      for (int j = 0; j < each; ++j) {
        const Index column = left + lane / spread + j * spread;
        if (column < begin || column >= end) continue;
        Scalar* target = memory.holding(front, half, column)[column];
        for (int i = 0; i < each; ++i) {
          const Index row = top + lane % spread + i * spread;
          if (row >= column && row < front.size) target[row] -= sums[turn][j][i];
        }
      }
    });
  }
};

}  // namespace headrace::direct::batched
