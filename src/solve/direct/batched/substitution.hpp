// Forward and back substitution, a level and a panel at a time. On the way up, a front hands what it
// subtracts from its boundary's rows to its parent, so each sum has one order.
#pragma once

#include "solve/direct/batched/assembly.hpp"
#include "solve/direct/batched/diagonal_block.hpp"

namespace headrace::direct::batched {

// A multivector in its real form.
template <class Wide, int Width>
struct Rows {
  double* data;

  HEADRACE_HD Wide get(Count row, int column) const {
    return Place<Wide>(row, row * Width + column, Width).read(data);
  }
  HEADRACE_HD void set(Count row, int column, Wide value) const {
    Place<Wide>(row, row * Width + column, Width).write(data, value);
  }
  HEADRACE_HD void subtract(Count row, int column, Wide value) const {
    set(row, column, get(row, column) - value);
  }
};

// What the steps of one sweep through one level share.
template <class Scalar, int Width>
struct Sweep {
  using Wide = WideOf<Scalar>;
  static constexpr int width = Width;

  Batch batch;
  LevelMemory<Scalar> memory;
  int half;
  bool conjugates;
  Rows<Wide, Width> vector;
  // Of the panel.
  Index first;

  HEADRACE_HD Wide widened(Scalar value) const { return conjugate_if(conjugates, scalar_cast<Wide>(value)); }
  HEADRACE_HD Index panel_end(const Front& front) const { return smaller(first + panel_width, front.pivots); }
};

template <class Wide, int Width>
struct GatherChildren {
  Batch batch;
  const Front* all_fronts;
  const Index* children;
  const Index* places;
  Rows<Wide, Width> vector;
  // The boundaries' rows of this level, which start as zeros, and of the one below.
  Rows<Wide, Width> own;
  Rows<Wide, Width> below;

  HEADRACE_HD void operator()(Count item, ThreadBlock block, NothingShared& /*shared*/) const {
    const Front front = batch.fronts[item];
    for (Index i = 0; i < front.children; ++i) {
      const Front child = all_fronts[children[front.first_child + i]];
      block.for_each(child.boundary() * Width, [&](Index at) {
        const Index place = places[child.boundary_start + at / Width];
        const Wide term = -below.get(child.row_offset + at / Width, at % Width);
        if (place < front.pivots) {
          vector.subtract(front.first_pivot + place, at % Width, term);
        } else {
          own.subtract(front.row_offset + place - front.pivots, at % Width, term);
        }
      });
    }
  }
};

// A block of threads takes a panel's own triangle, in either direction.
template <class Scalar, int Width>
struct SolveTriangles {
  using Wide = WideOf<Scalar>;
  using State = SharedMatrix<Wide, block_side, Width>;

  Sweep<Scalar, Width> sweep;
  bool goes_back;

  HEADRACE_HD void operator()(Count item, ThreadBlock block, State& solved) const {
    const Front front = sweep.batch.fronts[item];
    const dense::BlockColumns<Scalar> columns = sweep.memory.factor(front, sweep.half);
    const Index end = sweep.panel_end(front);
    const auto blocks = static_cast<Index>(divide_up(end - sweep.first, block_side));
    const auto entry = [&](Index target, Index source) {
      return sweep.widened(goes_back ? columns[target][source] : columns[source][target]);
    };
    for (Index step = 0; step < blocks; ++step) {
      const Index first = sweep.first + (goes_back ? blocks - 1 - step : step) * block_side;
      const int side = smaller(block_side, end - first);
      block.for_each(side * Width, [&](int at) {
        Wide sum = 0;
        for (int k = 0; k < side; ++k)
          sum += entry(first + at % side, first + k) *
                 sweep.vector.get(front.first_pivot + first + k, at / side);
        solved(at % side, at / side) = sum;
      });
      block.for_each(side * Width, [&](int at) {
        sweep.vector.set(front.first_pivot + first + at % side, at / side, solved(at % side, at / side));
      });
      const Index rest = goes_back ? sweep.first : first + side;
      block.for_each((goes_back ? first : end) - rest, [&](Index i) {
        Wide sums[Width] = {};
        for (int k = 0; k < side; ++k) {
          const Wide value = entry(rest + i, first + k);
          for (int c = 0; c < Width; ++c) sums[c] += value * solved(k, c);
        }
        for (int c = 0; c < Width; ++c) sweep.vector.subtract(front.first_pivot + rest + i, c, sums[c]);
      });
    }
  }
};

inline constexpr int sum_threads = 256;

// Forward: the rows below a panel. Its items are the row tiles, and a few threads share each row.
template <class Scalar, int Width>
struct SubtractColumns {
  using Wide = WideOf<Scalar>;
  using State = SharedMatrix<Wide, sum_threads, Width>;
  static constexpr int shares = sum_threads / tile_side;

  Sweep<Scalar, Width> sweep;
  Rows<Wide, Width> boundaries;

  HEADRACE_HD void operator()(Count item, ThreadBlock block, State& partial) const {
    const Front front = sweep.batch.find(Cut::row_tiles, item);
    const Index end = sweep.panel_end(front);
    const Index begin = larger(static_cast<Index>(item * tile_side), end);
    const int rows = smaller(static_cast<Index>((item + 1) * tile_side), front.size) - begin;
    if (rows <= 0) return;
    const dense::BlockColumns<Scalar> columns = sweep.memory.factor(front, sweep.half);
    block.for_each(rows * shares, [&](int at) {
      Wide sums[Width] = {};
      for (Index pivot = sweep.first + at / rows; pivot < end; pivot += shares) {
        const Wide value = sweep.widened(columns[pivot][begin + at % rows]);
        for (int c = 0; c < Width; ++c) sums[c] += value * sweep.vector.get(front.first_pivot + pivot, c);
      }
      for (int c = 0; c < Width; ++c) partial(at, c) = sums[c];
    });
    block.for_each(rows * Width, [&](int at) {
      const Index row = begin + at / Width;
      Wide sum = 0;
      for (int share = 0; share < shares; ++share) sum += partial(share * rows + at / Width, at % Width);
      if (row < front.pivots) {
        sweep.vector.subtract(front.first_pivot + row, at % Width, sum);
      } else {
        boundaries.subtract(front.row_offset + row - front.pivots, at % Width, sum);
      }
    });
  }
};

// Back: each pivot's share of the boundary's rows, or of a later panel's. Its items are the groups of
// columns.
template <class Scalar, int Width>
struct SubtractDots {
  using Wide = WideOf<Scalar>;
  using State = SharedMatrix<Wide, sum_threads, Width>;
  static constexpr int shares = sum_threads / group_columns;

  Sweep<Scalar, Width> sweep;
  // Null for a panel's rows.
  const Index* boundaries;

  HEADRACE_HD void operator()(Count item, ThreadBlock block, State& partial) const {
    const Front front = sweep.batch.find(Cut::column_groups, item);
    const auto first = static_cast<Index>(item * group_columns);
    const int count =
        smaller(first + group_columns, boundaries != nullptr ? front.pivots : sweep.first) - first;
    const Index begin = boundaries != nullptr ? front.pivots : sweep.first;
    const Index end = boundaries != nullptr ? front.size : sweep.panel_end(front);
    if (count <= 0 || begin == end) return;
    const dense::BlockColumns<Scalar> columns = sweep.memory.factor(front, sweep.half);
    block.for_each(count * shares, [&](int at) {
      const Scalar* column = columns[first + at / shares];
      Wide sums[Width] = {};
      for (Index i = begin + at % shares; i < end; i += shares) {
        const Wide value = sweep.widened(column[i]);
        const Index row =
            boundaries != nullptr ? boundaries[front.boundary_start + i - begin] : front.first_pivot + i;
        for (int c = 0; c < Width; ++c) sums[c] += value * sweep.vector.get(row, c);
      }
      for (int c = 0; c < Width; ++c) partial(at, c) = sums[c];
    });
    block.for_each(count * Width, [&](int at) {
      Wide sum = 0;
      for (int share = 0; share < shares; ++share) sum += partial(at / Width * shares + share, at % Width);
      sweep.vector.subtract(front.first_pivot + first + at / Width, at % Width, sum);
    });
  }
};

template <class Scalar, int Width>
struct DivideByPivots {
  using Wide = WideOf<Scalar>;

  const Pivot<Scalar>* pivots;
  Rows<Wide, Width> from;
  Rows<Wide, Width> to;

  HEADRACE_HD void operator()(Count at) const {
    const Count row = at / Width;
    const auto column = static_cast<int>(at % Width);
    const Pivot<Scalar>& pivot = pivots[row];
    to.set(row, column,
           scalar_cast<Wide>(pivot.inverse_own) * from.get(row, column) +
               scalar_cast<Wide>(pivot.inverse_coupling) * from.get(row + pivot.partner_offset, column));
  }
};

}  // namespace headrace::direct::batched
