#include "io/dense_layouts.hpp"

#include <algorithm>

#include "base/memory_limit.hpp"
#include "base/tasks.hpp"
#include "io/assembler.hpp"
#include "io/limits.hpp"

namespace headrace::io {
namespace {

// Few enough that the rows of a wide array stay in cache while each column takes its part of them.
constexpr std::int64_t block_rows = 4096;

}  // namespace

HostDense allocate_dense(std::int64_t rows, std::int64_t columns, bool is_complex) {
  const int width = doubles_per_number(is_complex);
  require_host_memory(static_cast<double>(rows * columns) * width * sizeof(double), "the array");
  return {rows, columns, HostArray<double>(width * rows * columns), is_complex};
}

HostDense from_row_major(HostDense stored, int threads) {
  const std::int64_t rows = stored.rows, columns = stored.columns;
  if (rows <= 1 || columns <= 1) return stored;
  HostDense dense = allocate_dense(rows, columns, stored.is_complex);
  run_blocks({rows, block_rows}, threads, [&](std::int64_t begin, std::int64_t end) {
    const Scalars values = scalars_of(stored);
    for (std::int64_t column = 0; column < columns; ++column) {
      for (auto row = begin; row < end; ++row)
        set_scalar(dense, column * rows + row, values[row * columns + column]);
    }
  });
  return dense;
}

HostDense to_dense(const HostCsr& matrix, int threads) {
  check_dense_size(matrix.rows, matrix.columns, matrix.nonzeros());
  HostDense dense = allocate_dense(matrix.rows, matrix.columns, matrix.is_complex);
  const int width = doubles_per_number(matrix.is_complex);
  run_blocks({matrix.rows, block_rows}, threads, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t column = 0; column < dense.columns; ++column) {
      std::ranges::fill(dense.column(column).subspan(width * begin, width * (end - begin)), 0);
    }
    for (auto row = begin; row < end; ++row) {
      for (auto i = matrix.row_offsets[row]; i < matrix.row_offsets[row + 1]; ++i) {
        set_scalar(dense, matrix.column_indices[i] * dense.rows + row, scalars_of(matrix)[i]);
      }
    }
  });
  return dense;
}

HostCsr to_csr(const HostDense& dense, int threads) {
  Assembler assembler(dense.rows, dense.columns, threads, dense.is_complex);
  assembler.add_items(0, dense.rows * dense.columns, scalars_of(dense),
                      [&](std::int64_t begin, std::int64_t end, const auto& emit) {
                        for (auto i = begin; i < end; ++i) emit(i % dense.rows, i / dense.rows, i);
                      });
  return assembler.finish();
}

}  // namespace headrace::io
