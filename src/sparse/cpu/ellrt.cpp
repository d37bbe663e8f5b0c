// A run of rows at a time, column by column, so that the reads are in order.
#include "sparse/layouts/ellrt.hpp"

#include <algorithm>

#include "sparse/cpu/product.hpp"

namespace headrace::cpu {
namespace {

constexpr Count piece_rows = 512;

HEADRACE_VECTORIZED double multiply_rows(const EllrtView& matrix, Range rows, const Product& product) {
  std::fill(product.y + rows.first, product.y + rows.last, 0.0);
  const Index longest = *std::max_element(matrix.lengths + rows.first, matrix.lengths + rows.last);
  for (Index k = 0; k < longest; ++k) {
    Count position = matrix.position(rows.first, k);
    for (Count row = rows.first; row < rows.last; ++row, position += matrix.threads_per_row) {
      if (k < matrix.lengths[row])
        product.y[row] += matrix.values[position] * product.x[matrix.indices[position]];
    }
  }
  return dot_share(product, rows.first, rows.last);
}

}  // namespace

void multiply(Device& device, const EllrtView& matrix, const Product& product) {
  finish_dot(product,
             sum_pieces(device, divide_up(matrix.rows, piece_rows), matrix.entries, [&](Count piece) {
               const Range rows = Range::of_piece(piece, piece_rows, matrix.rows);
               return multiply_rows(matrix, rows, product);
             }));
}

}  // namespace headrace::cpu
