#include "io/dense_layouts.hpp"

#include <algorithm>
#include <utility>

#include "base/memory_limit.hpp"
#include "base/tasks.hpp"
#include "io/assembler.hpp"
#include "io/limits.hpp"

namespace headrace::io {
namespace {

// Few enough that the rows of a wide array stay in cache while each column takes its part of them.
constexpr std::int64_t block_rows = 4096;

}  // namespace

HostDense allocate_dense(std::int64_t rows, std::int64_t columns) {
  require_host_memory(static_cast<double>(rows * columns) * sizeof(double), "the array");
  return {rows, columns, HostArray<double>(rows * columns)};
}

HostDense from_row_major(std::int64_t rows, std::int64_t columns, HostArray<double> values, int threads) {
  if (rows <= 1 || columns <= 1) return {rows, columns, std::move(values)};
  HostDense dense = allocate_dense(rows, columns);
  run_blocks({rows, block_rows}, threads, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (auto row = begin; row < end; ++row) dense.column(column)[row] = values[row * columns + column];
    }
  });
  return dense;
}

HostDense to_dense(const HostCsr& matrix, int threads) {
  check_dense_size(matrix.rows, matrix.columns, matrix.nonzeros());
  HostDense dense = allocate_dense(matrix.rows, matrix.columns);
  run_blocks({matrix.rows, block_rows}, threads, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t column = 0; column < dense.columns; ++column) {
      std::ranges::fill(dense.column(column).subspan(begin, end - begin), 0);
    }
    for (auto row = begin; row < end; ++row) {
      for (auto i = matrix.row_offsets[row]; i < matrix.row_offsets[row + 1]; ++i) {
        dense.column(matrix.column_indices[i])[row] = matrix.values[i];
      }
    }
  });
  return dense;
}

HostCsr to_csr(const HostDense& dense, int threads) {
  Assembler assembler(dense.rows, dense.columns, threads);
  assembler.add_items(0, std::ssize(dense.values),
                      [&](std::int64_t begin, std::int64_t end, const auto& emit) {
                        for (auto i = begin; i < end; ++i)
                          emit(i % dense.rows, i / dense.rows, dense.values[i]);
                      });
  return assembler.finish();
}

}  // namespace headrace::io
