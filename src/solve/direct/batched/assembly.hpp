// Sums a level's fronts. Some threads share each column, and take the children one after another, so each sum
// has one order.
#pragma once

#include "runtime/queued_access.hpp"
#include "runtime/team.hpp"
#include "runtime/thread_block.hpp"
#include "solve/direct/batched/levels.hpp"

namespace headrace::direct::batched {

// Its items are the columns of each block of rows.
template <class Scalar>
struct AssembleColumns {
  Items blocks;
  Sources sources;
  const Index* boundaries;
  const Index* places;
  ScaledMatrix matrix;
  LevelMemory<Scalar> memory;
  Halves<Scalar> below;
  double shift;

  HEADRACE_HD void operator()(Count item, Team team) const { assemble(item, team, team.lane, team.size); }
  HEADRACE_HD void operator()(Count item, ThreadBlock block, NothingShared& /*shared*/) const {
    assemble(item, block, block.lane(), block.size());
  }

  template <class Threads>
  HEADRACE_HD void assemble(Count item, Threads threads, int lane, int lanes) const {
    auto block = static_cast<Index>(item / block_side);
    const Front front = blocks.find(block);
    const Index j = block * block_side + static_cast<Index>(item % block_side);
    if (j >= front.size) return;
    const Index first_source = sources.starts[front.first_row() + j];
    const Index last_source = sources.starts[front.first_row() + j + 1];
    for (int half = 0; half < memory.halves; ++half) {
      Scalar* column = (j < front.pivots ? memory.factors.pivot_columns(front, half)
                                         : memory.contributions.boundary_columns(front, half))[j];
      for (Index i = (j & -front.alignment) + lane; i < front.stored_rows(); i += lanes) column[i] = 0;
      threads.synchronize();
      if (j < front.pivots) add_entries(threads, lane, lanes, front, j, half, column);
      for (Index source = first_source; source < last_source; ++source) {
        const Front& child = blocks.fronts[sources.fronts[source]];
        const Index first = sources.rows[source] - child.row_offset;
        const Index* __restrict__ to = places + child.boundary_start;
        const Scalar* __restrict__ from =
            below.boundary_columns(child, half)[child.pivots + first] + child.pivots;
        const Index rows = child.boundary();
        for (Index i = first + lane; i < rows; i += lanes) queue_addition(column[to[i]], from[i]);
        threads.synchronize();
      }
    }
  }

  HEADRACE_HD Index place_of(const Front& front, Index row) const {
    if (row < front.first_pivot + front.pivots) return row - front.first_pivot;
    const Index* rows = boundaries + front.boundary_start;
    return front.pivots +
           static_cast<Index>(first_where(0, front.boundary(), [&](Count i) { return rows[i] >= row; }));
  }

  template <class Threads>
  HEADRACE_HD void add_entries(Threads threads, int lane, int lanes, const Front& front, Index j, int half,
                               Scalar* column) const {
    const Index line = front.first_pivot + j;
    // A symmetric matrix's row stands for its column.
    matrix.visit<Scalar>(half == memory.halves - 1, line, line + half, lane, lanes,
                         [&](Index row, Scalar value) {
                           column[place_of(front, row)] = conjugate_if(memory.conjugates, value);
                         });
    threads.synchronize();
    if (half == 0 && lane == 0) column[j] = matrix.shifted(line, column[j], shift);
    threads.synchronize();
  }
};

}  // namespace headrace::direct::batched
