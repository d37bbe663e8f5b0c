// A run of nodes at a time, diagonal by diagonal, with the sums in the first-level cache.
#include "sparse/layouts/diagonals.hpp"

#include <algorithm>

#include "sparse/cpu/product.hpp"

namespace headrace::cpu {
namespace {

// Each stream is read a page of memory at a time.
constexpr Count piece_nodes = 512;

// With IsCoded, all the nodes have the same code, and so the same values.
template <int Block, bool IsCoded, bool IsCareful>
void add_diagonal(const DiagonalsView& matrix, const DiagonalsView::Diagonal& diagonal, Range nodes,
                  const double* __restrict x, double* __restrict y) {
  const Count first = std::max<Count>(nodes.first, -diagonal.offset);
  const Count count = std::min(nodes.last, Count{matrix.column_nodes} - diagonal.offset) - first;
  if (count <= 0) return;
  const double* values[Block][Block];
  for (int i = 0; i < Block; ++i) {
    for (int j = 0; j < Block; ++j) {
      values[i][j] =
          matrix.values + (matrix.start_of(diagonal, i, j, Block) + (IsCoded ? matrix.codes[first] : first));
    }
  }
  x += (first + diagonal.offset) * Block;
  y += first * Block;
#pragma omp simd
  for (Count n = 0; n < count; ++n) {
#pragma GCC unroll 3
    for (int i = 0; i < Block; ++i) {
#pragma GCC unroll 3
      for (int j = 0; j < Block; ++j) {
        y[n * Block + i] += term<IsCareful>(values[i][j][IsCoded ? 0 : n], x[n * Block + j]);
      }
    }
  }
}

template <int Block, bool IsCareful>
void sum_nodes(const DiagonalsView& matrix, Range nodes, const Product& product) {
  std::fill(product.y + nodes.first * Block, product.y + nodes.last * Block, 0.0);
  if (matrix.codes == nullptr) {
    for (int d = 0; d < matrix.count; ++d) {
      add_diagonal<Block, false, IsCareful>(matrix, matrix.diagonals[d], nodes, product.x, product.y);
    }
    return;
  }
  for (Range run = {nodes.first, nodes.first}; run.first < nodes.last; run.first = run.last) {
    while (run.last < nodes.last && matrix.codes[run.last] == matrix.codes[run.first]) ++run.last;
    for (int d = 0; d < matrix.count; ++d) {
      add_diagonal<Block, true, IsCareful>(matrix, matrix.diagonals[d], run, product.x, product.y);
    }
  }
}

HEADRACE_VECTORIZED double multiply_nodes(const DiagonalsView& matrix, Range nodes, const Product& product) {
  const Range rows = {nodes.first * matrix.block, nodes.last * matrix.block};
  with_node_block(matrix.block, [&](auto block) {
    sum_nodes<block(), false>(matrix, nodes, product);
    if (has_nan(product.y + rows.first, rows.last - rows.first))
      sum_nodes<block(), true>(matrix, nodes, product);
  });
  return dot_share(product, rows.first, rows.last);
}

}  // namespace

void multiply(Device& device, const DiagonalsView& matrix, const Product& product) {
  const Count work = Count{matrix.nodes} * matrix.count * matrix.block * matrix.block;
  finish_dot(product, sum_pieces(device, divide_up(matrix.nodes, piece_nodes), work, [&](Count piece) {
               return multiply_nodes(matrix, Range::of_piece(piece, piece_nodes, matrix.nodes), product);
             }));
}

}  // namespace headrace::cpu
