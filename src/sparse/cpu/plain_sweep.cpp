// A run of rows at a time, with the common block sizes known to the compiler.
#include "sparse/plain_sweep.hpp"

#include "runtime/cpu/threads.hpp"
#include "runtime/cpu/vectorized.hpp"
#include "sparse/cpu/row_sums.hpp"

namespace headrace::cpu {
namespace {

// An absent block's values are zero, so any column serves for it.
Count column_of(const PlainRowsView& matrix, Index index) { return larger(index >> matrix.index_shift, 0); }

void sweep_single_entries(const PlainRowsView& matrix, Range rows, const Sweep& sweep) {
  constexpr Count length = 512;
  float sums[length];
  for (Count first = rows.first; first < rows.last; first += length) {
    const Count last = smaller(first + length, rows.last);
    sum_rows(matrix, {first, last}, sweep.x, sums);
#pragma omp simd
    for (Count row = first; row < last; ++row) sweep.finish(row, sums[row - first]);
  }
}

// Rows of a node at a time, which share their reads of x. Columns is 0 for any count.
template <int Rows, int Columns>
void sweep_blocks(const PlainRowsView& matrix, Range nodes, const Sweep& sweep) {
  const int columns = Columns != 0 ? Columns : matrix.block_columns;
  for (Count node = nodes.first; node < nodes.last; ++node) {
    const Count first = matrix.first(node);
    const Count length = matrix.first(node + 1) - first;
    const float* values = matrix.values + first * matrix.block_rows * columns;
    for (int row = 0; row < matrix.block_rows; row += Rows, values += Rows * length * columns) {
      float sums[Rows][larger(Columns, 1)] = {};
      for (Count k = 0; k < length; ++k) {
        const float* x = sweep.x + column_of(matrix, matrix.indices[first + k]) * columns;
#pragma GCC unroll 3
        for (int i = 0; i < Rows; ++i) {
          for (int j = 0; j < columns; ++j)
            sums[i][Columns != 0 ? j : 0] += values[(i * length + k) * columns + j] * x[j];
        }
      }
      for (int i = 0; i < Rows; ++i) {
        for (int j = 1; j < Columns; ++j) sums[i][0] += sums[i][j];
        sweep.finish(node * matrix.block_rows + row + i, sums[i][0]);
      }
    }
  }
}

HEADRACE_VECTORIZED void sweep_nodes(const PlainRowsView matrix, Range nodes, const Sweep sweep) {
  if (matrix.block_rows == 1 && matrix.block_columns == 1) {
    sweep_single_entries(matrix, nodes, sweep);
  } else if (matrix.block_rows % 3 == 0 && matrix.block_columns == 3) {
    sweep_blocks<3, 3>(matrix, nodes, sweep);
  } else if (matrix.block_rows % 3 == 0 && matrix.block_columns == 6) {
    sweep_blocks<3, 6>(matrix, nodes, sweep);
  } else {
    sweep_blocks<1, 0>(matrix, nodes, sweep);
  }
}

}  // namespace

void sweep(Device& device, const PlainRowsView& matrix, const Sweep& sweep) {
  for_ranges(device, matrix.nodes, matrix.value_count(),
             [&](Range nodes) { sweep_nodes(matrix, nodes, sweep); });
}

}  // namespace headrace::cpu
