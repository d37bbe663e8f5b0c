// A run of rows at a time, with the common block sizes known to the compiler.
#include "sparse/plain_sweep.hpp"

#include "runtime/cpu/threads.hpp"
#include "runtime/cpu/vectorized.hpp"
#include "sparse/cpu/row_sums.hpp"

namespace headrace::cpu {
namespace {

// An absent block's values are zero, so any column serves for it.
Count column_of(const PlainRowsView& matrix, Index index) { return larger(index >> matrix.index_shift, 0); }

void sweep_single_entries(const PlainRowsView& matrix, Range rows, const Sweep& sweep, int vector) {
  constexpr Count length = 512;
  float sums[length];
  for (Count first = rows.first; first < rows.last; first += length) {
    const Count last = smaller(first + length, rows.last);
    sum_rows(matrix, {first, last}, sweep.x + vector * sweep.stride, sums);
#pragma omp simd
    for (Count row = first; row < last; ++row) sweep.finish(row, sums[row - first], vector);
  }
}

// Columns is 0 for any count.
template <int Columns>
void sweep_blocks(const PlainRowsView& matrix, Range nodes, const Sweep& sweep, int vector) {
  const int columns = Columns != 0 ? Columns : matrix.block_columns;
  for (Count node = nodes.first; node < nodes.last; ++node) {
    const Count first = matrix.first(node);
    const Count last = matrix.first(node + 1);
    const float* values = matrix.values + first * matrix.block_rows * columns;
    for (int i = 0; i < matrix.block_rows; ++i) {
      float sums[larger(Columns, 1)] = {};
      for (Count k = first; k < last; ++k, values += columns) {
        const float* x = sweep.x + vector * sweep.stride + column_of(matrix, matrix.indices[k]) * columns;
        for (int j = 0; j < columns; ++j) sums[Columns != 0 ? j : 0] += values[j] * x[j];
      }
      for (int j = 1; j < Columns; ++j) sums[0] += sums[j];
      sweep.finish(node * matrix.block_rows + i, sums[0], vector);
    }
  }
}

HEADRACE_VECTORIZED void sweep_nodes(const PlainRowsView matrix, Range nodes, const Sweep sweep) {
  for (int vector = 0; vector < sweep.count; ++vector) {
    if (matrix.block_rows == 1 && matrix.block_columns == 1) {
      sweep_single_entries(matrix, nodes, sweep, vector);
    } else if (matrix.block_columns == 3) {
      sweep_blocks<3>(matrix, nodes, sweep, vector);
    } else if (matrix.block_columns == 6) {
      sweep_blocks<6>(matrix, nodes, sweep, vector);
    } else {
      sweep_blocks<0>(matrix, nodes, sweep, vector);
    }
  }
}

}  // namespace

void sweep(Device& device, const PlainRowsView& matrix, const Sweep& sweep) {
  for_ranges(device, matrix.nodes, matrix.value_count(),
             [&](Range nodes) { sweep_nodes(matrix, nodes, sweep); });
}

}  // namespace headrace::cpu
