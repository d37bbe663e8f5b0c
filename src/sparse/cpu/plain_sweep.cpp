// A run of rows at a time, with the common block sizes known to the compiler.
#include "sparse/plain_sweep.hpp"

#include <cstring>

#include "runtime/cpu/threads.hpp"
#include "runtime/cpu/vectorized.hpp"

namespace headrace::cpu {
namespace {

// An absent block's values are zero, so any column serves for it.
Count column_of(const PlainRowsView& matrix, Index index) { return larger(index >> matrix.index_shift, 0); }

// Several sums, so that a long row does not wait on one chain of additions. Gather instructions would be
// slower.
template <class ColumnOf>
float sum_row(const float* values, const Index* indices, Count length, const float* x, ColumnOf column_of) {
  using Four [[gnu::vector_size(16)]] = float;
  const auto four_terms = [&](Count k) {
    Four factors;
    std::memcpy(&factors, values + k, sizeof factors);
    return factors * Four{x[column_of(indices[k])], x[column_of(indices[k + 1])],
                          x[column_of(indices[k + 2])], x[column_of(indices[k + 3])]};
  };
  Four sums = {};
  Count k = 0;
  for (; k + 4 <= length; k += 4) sums += four_terms(k);
  if (k > 0) {
    // The last four overlap those before them, which spares a loop whose length cannot be foreseen.
    constexpr float ramp[] = {0, 0, 0, 0, 1, 1, 1};
    Four is_new;
    std::memcpy(&is_new, ramp + (length - k), sizeof is_new);
    sums += is_new * four_terms(length - 4);
  } else {
    for (; k < length; ++k) sums[0] += values[k] * x[column_of(indices[k])];
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void sweep_single_entries(const PlainRowsView& matrix, Range rows, const Sweep& sweep, int vector) {
  const float* x = sweep.x + vector * sweep.stride;
  const auto sweep_rows = [&](auto first_of, auto column_of) {
    for (Count row = rows.first; row < rows.last; ++row) {
      const Count first = first_of(row);
      sweep.finish(
          row,
          sum_row(matrix.values + first, matrix.indices + first, first_of(row + 1) - first, x, column_of),
          vector);
    }
  };
  const auto by_offsets = [&](Count row) { return matrix.offsets[row]; };
  const auto present = [](Index index) { return static_cast<unsigned>(larger(index, 0)); };
  if (matrix.offsets == nullptr && matrix.width == 4)
    return sweep_rows([](Count row) { return 4 * row; }, present);
  if (matrix.offsets == nullptr) return sweep_rows([&](Count row) { return matrix.width * row; }, present);
  if (matrix.index_shift == 0) return sweep_rows(by_offsets, [](unsigned index) { return index; });
  sweep_rows(by_offsets, [&](unsigned index) { return index >> matrix.index_shift; });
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
