// The products that read plain rows: CSR's tiles, and the long rows of any layout.
#include "sparse/layouts/csr.hpp"

#include <numeric>

#include "sparse/cpu/product.hpp"

namespace headrace::cpu {
namespace {

HEADRACE_VECTORIZED double multiply_tile(const CsrArrays& csr, const TiledCsrView::Tile& tile,
                                         const Product& product) {
  const Count last = tile.first_row + tile.rows;
  for (Count row = tile.first_row; row < last; ++row) {
    const Count first = csr.offsets[row];
    product.y[row] = sum_entries(csr.indices + first, csr.values + first, csr.length(row), product.x);
  }
  return dot_share(product, tile.first_row, last);
}

HEADRACE_VECTORIZED double sum_piece(const LongRowsView& rows, Count index, const double* x) {
  const LongRowsView::Piece piece = rows.pieces[index];
  return sum_entries(rows.indices + piece.first, rows.values + piece.first, piece.length, x);
}

}  // namespace

double multiply_long_rows(const Device& device, const LongRowsView& rows, const Product& product) {
  constexpr Count rows_per_piece = 1024;
  for_pieces<Pieces::uneven>(
      device, rows.piece_count, rows.piece_count * LongRowsView::piece_length / 4,
      [&](Count piece) { rows.piece_sums[piece] = sum_piece(rows, piece, product.x); });
  return sum_pieces(device, divide_up(rows.count, rows_per_piece), rows.piece_count, [&](Count piece) {
    const auto [first, last] = Range::of_piece(piece, rows_per_piece, rows.count);
    double share = 0;
    for (Count i = first; i < last; ++i) {
      const double* sums = rows.piece_sums;
      share += product.finish(
          rows.rows[i], std::accumulate(sums + rows.first_pieces[i], sums + rows.first_pieces[i + 1], 0.0));
    }
    return share;
  });
}

void multiply(Device& device, const TiledCsrView& matrix, const Product& product) {
  const double dot =
      sum_pieces(device, matrix.tile_count, matrix.csr.entries + matrix.csr.rows,
                 [&](Count tile) { return multiply_tile(matrix.csr, matrix.tiles[tile], product); });
  finish_dot(product, dot + multiply_long_rows(device, matrix.long_rows, product));
}

}  // namespace headrace::cpu
