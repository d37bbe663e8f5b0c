// What follows the elimination of some pivots: their columns of L and rows of U, and the update of later
// ones.
#pragma once

#include "dense/warp_tiles.hpp"
#include "runtime/queued_access.hpp"
#include "solve/direct/batched/levels.hpp"

namespace headrace::direct::batched {

// Below a diagonal block, L = A Y' D^-1, and the like for U. A warp takes each block of rows, of each half.
template <class Scalar>
struct SolvePanels {
  using Wide = WideOf<Scalar>;
  static constexpr int depth = is_complex_scalar<Scalar> ? 8 : 16;

  Items blocks;
  LevelMemory<Scalar> memory;
  Index first;

  HEADRACE_HD void operator()(Count item, ThreadBlock /*block*/, NothingShared& /*shared*/) const {
    const int half = item < blocks.count ? 0 : 1;
    auto block = static_cast<Index>(item - Count{half} * blocks.count);
    const Front front = blocks.find(block);
    const int side = smaller(block_side, front.pivots - first);
    const Index top = block * block_side;
    const int begin = first + side - top;
    const int end = front.stored_rows() - top;
    if (larger(begin, 0) >= smaller(end, block_side)) return;

    const dense::Strided<Scalar> own = memory.factors.pivot_columns(front, half).from(first).below(top);
    const dense::Strided<Scalar> other =
        memory.factors.pivot_columns(front, 1 - half).from(first).below(first);
    dense::SumTile<Wide, block_side, block_side> sums;
    for (int start = 0; start < side; start += depth) {
      dense::LeftTile<Wide, block_side, depth> left;
      dense::RightTile<Wide, depth, block_side> right;
      left.load([&](int i, int k) {
        return i >= begin && i < end && start + k < side ? scalar_cast<Wide>(own(i, start + k)) : Wide(0);
      });
      right.load([&](int k, int turn) {
        return start + k < side && turn < side
                   ? conjugate_if(memory.conjugates, scalar_cast<Wide>(other(turn, start + k)))
                   : Wide(0);
      });
      sums.add(left, right);
    }

    const dense::Strided<Scalar> weighted = memory.weighted.pivot_columns(front, half).from(first).below(top);
    sums.visit([&](int i, int turn, Wide sum) {
      if (i >= begin && i < end && turn < side)
        weighted(i, turn) = conjugate_if(memory.conjugates, scalar_cast<Scalar>(sum));
    });
    Warp::synchronize();
    const Pivot<Scalar>* d = memory.pivots + front.first_pivot + first;
    // In place of the sums, so that no read waits for a write.
    sums.transform([&](int i, int turn, Wide sum) {
      if (i < begin || i >= end || turn >= side) return sum;
      const int partner = turn + d[turn].partner_offset;
      const Wide value = sum * scalar_cast<Wide>(d[turn].inverse_own);
      return partner == turn
                 ? value
                 : value + scalar_cast<Wide>(conjugate_if(memory.conjugates, weighted(i, partner)) *
                                             d[partner].inverse_coupling);
    });
    sums.visit([&](int i, int turn, Wide value) {
      if (i >= begin && i < end && turn < side) own(i, turn) = scalar_cast<Scalar>(value);
    });
  }
};

// Which pivots' product is subtracted from which columns.
struct Span {
  // Of the pivots. Where it is 0, all of a front's go to its contribution.
  Index last = 0;
  // As many pivots up to that one go to as many columns from there.
  Index width = 0;
  // The items for each of the cut's: tiles across those columns, or tiles along one side of a wider tile.
  int tiles = 1;
};

// A block of threads takes a square tile. Its operands pass through the block's memory, several steps ahead.
template <class Scalar, int Side>
struct UpdateTiles {
  using Wide = WideOf<Scalar>;
  static constexpr int depth = Side == small_tile || is_complex_scalar<Scalar> ? 8 : 16;
  static constexpr int stages = Side == small_tile ? 3 : 2;
  // Each warp has a square of one block's side. Tiles twice as wide, with wider squares, measured no quicker.
  static constexpr int warps_down = Side / block_side;
  static constexpr int warps = warps_down * warps_down;
  static constexpr int threads = warps * warp_threads;
  static constexpr int resident_blocks = (is_complex_scalar<Scalar> ? 256 : 512) / threads;
  // Of the scalars that one copy takes.
  static constexpr int pack = sizeof(Scalar) == 16 ? 1 : 2;

  // The spare rows put a warp's reads in different banks.
  using Operand = SharedMatrix<Scalar, Side + (sizeof(Scalar) == 16 ? 2 : 4), depth>;
  struct Shared {
    Operand operands[stages][2];
  };

  // Of rows for a span of pivots, and of the contribution's tiles otherwise.
  Items items;
  LevelMemory<Scalar> memory;
  Span span;

  Count items_of_half() const {
    return span.last > 0 ? Count{items.count} / (Side / block_side) * span.tiles
                         : Count{items.count} * span.tiles * span.tiles;
  }

  struct Tile {
    Index top;
    Index left;
    // Of the columns that it changes, and of the pivots.
    Index begin;
    Index end;
    Index first_pivot;
    Index last_pivot;
  };

  HEADRACE_HD Tile find(Index item, Front& front) const {
    if (span.last > 0) {
      Index block = item / span.tiles * (Side / block_side);
      front = items.find(block);
      const Index left = span.last + item % span.tiles * Side;
      return {block * block_side, left, left, front.pivots, span.last - span.width, span.last};
    }
    Index wide = item / (span.tiles * span.tiles);
    front = items.find(wide);
    auto row = static_cast<Index>(std::sqrt(2.0F * static_cast<float>(wide)));
    row -= Count{row} * (row + 1) / 2 > wide ? 1 : 0;
    const auto column = static_cast<Index>(wide - Count{row} * (row + 1) / 2);
    return {front.corner() + (row * span.tiles + item % span.tiles) * Side,
            front.corner() + (column * span.tiles + item / span.tiles % span.tiles) * Side,
            front.pivots,
            front.size,
            0,
            front.pivots};
  }

  HEADRACE_HD void operator()(Count item, ThreadBlock block, Shared& shared) const {
    Front front;
    const auto half = static_cast<int>(item & (memory.halves - 1));
    const Tile tile = find(static_cast<Index>(item >> (memory.halves - 1)), front);
    if (tile.top < tile.left || tile.top >= front.size || tile.left >= tile.end) return;
    const dense::BlockColumns<Scalar> own = memory.factors.pivot_columns(front, half);
    const dense::BlockColumns<Scalar> other = memory.weighted.pivot_columns(front, 1 - half);
    const auto fetch = [&](Index pivot, Operand* pair) {
      if (pivot < tile.last_pivot) {
        const dense::Strided<Scalar> left = own.from(pivot);
        const dense::Strided<Scalar> right = {other.data + (left.data - own.data), left.stride};
        block.share<threads, Side / pack * depth>([&](int at) {
          const int i = at % (Side / pack) * pack;
          const int k = at / (Side / pack);
          const bool is_past = pivot + k >= tile.last_pivot;
          queue_copy<pack * sizeof(Scalar)>(&pair[0](i, k), left.data + (k * left.stride + tile.top + i),
                                            is_past || tile.top + i >= front.size);
          queue_copy<pack * sizeof(Scalar)>(&pair[1](i, k), right.data + (k * right.stride + tile.left + i),
                                            is_past || tile.left + i >= front.size);
        });
      }
      end_copy_group();
    };
    const auto top_of = [&](int warp) { return warp % warps_down * block_side; };
    const auto left_of = [&](int warp) { return warp / warps_down * block_side; };
    const auto has_work = [&](int warp) {
      return tile.top + top_of(warp) < front.size && tile.left + left_of(warp) < tile.end &&
             tile.top + top_of(warp) + block_side > tile.left + left_of(warp);
    };

    dense::SumTile<Wide, block_side, block_side> sums[ThreadBlock::turns(warps)];
    for (int stage = 0; stage < stages - 1; ++stage)
      fetch(tile.first_pivot + stage * depth, shared.operands[stage]);
    for (Index pivot = tile.first_pivot, stage = 0; pivot < tile.last_pivot; pivot += depth) {
      wait_for_copy_groups<stages - 2>();
      block.synchronize();
      fetch(pivot + (stages - 1) * depth, shared.operands[stage > 0 ? stage - 1 : stages - 1]);
      Operand* pair = shared.operands[stage];
      block.for_warps(warps, [&](int warp, int turn) {
        if (!has_work(warp)) return;
        HEADRACE_UNROLL
        for (int start = 0; start < depth; start += dense::unit_depth) {
          dense::LeftTile<Wide, block_side, dense::unit_depth> left;
          dense::RightTile<Wide, dense::unit_depth, block_side> right;
          left.load([&](int i, int k) { return scalar_cast<Wide>(pair[0](top_of(warp) + i, start + k)); });
          right.load([&](int k, int j) { return scalar_cast<Wide>(pair[1](left_of(warp) + j, start + k)); });
          sums[turn].add(left, right);
        }
      });
      stage = stage + 1 < stages ? stage + 1 : 0;
    }

    block.for_warps(warps, [&](int warp, int turn) {
      if (!has_work(warp)) return;
      const Index top = tile.top + top_of(warp);
      const Index left = tile.left + left_of(warp);
      const dense::Strided<Scalar> target =
          (span.last > 0 ? own : memory.contributions.boundary_columns(front, half)).from(left).below(top);
      sums[turn].visit([&](int i, int j, Wide sum) {
        if (left + j >= tile.begin && left + j < tile.end && top + i >= left + j && top + i < front.size)
          queue_addition(target(i, j), scalar_cast<Scalar>(-sum));
      });
    });
  }
};

}  // namespace headrace::direct::batched
