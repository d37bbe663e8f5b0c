// Stored values are streamed a diagonal at a time, with a run's sums in the first-level cache. Coded rows
// have nothing to stream, so their sums stay in registers.
#include "sparse/layouts/diagonals.hpp"

#include <algorithm>
#include <cstring>

#include "sparse/cpu/product.hpp"

namespace headrace::cpu {
namespace {

// Each stream is read a page of memory at a time.
constexpr Count piece_nodes = 512;
// Enough independent sums to hide an addition's latency.
constexpr int strip_nodes = 16;

template <int Block, bool IsCareful>
void add_diagonal(const DiagonalsView& matrix, const DiagonalsView::Diagonal& diagonal, Range nodes,
                  const double* __restrict x, double* __restrict y) {
  const Count first = std::max<Count>(nodes.first, -diagonal.offset);
  const Count count = std::min(nodes.last, Count{matrix.column_nodes} - diagonal.offset) - first;
  if (count <= 0) return;
  const double* values[Block][Block];
  for (int i = 0; i < Block; ++i) {
    for (int j = 0; j < Block; ++j)
      values[i][j] = matrix.values + (matrix.start_of(diagonal, i, j, Block) + first);
  }
  x += (first + diagonal.offset) * Block;
  y += first * Block;
#pragma omp simd
  for (Count n = 0; n < count; ++n) {
#pragma GCC unroll 3
    for (int i = 0; i < Block; ++i) {
#pragma GCC unroll 3
      for (int j = 0; j < Block; ++j) y[n * Block + i] += term<IsCareful>(values[i][j][n], x[n * Block + j]);
    }
  }
}

template <int Block, bool IsCareful>
void sum_stored(const DiagonalsView& matrix, Range nodes, const Product& product) {
  std::fill(product.y + nodes.first * Block, product.y + nodes.last * Block, 0.0);
  for (int d = 0; d < matrix.count; ++d) {
    add_diagonal<Block, IsCareful>(matrix, matrix.diagonals[d], nodes, product.x, product.y);
  }
}

// For nodes with one code. Passing over zeros also passes over the columns that are out of range.
template <int Block, int Nodes>
void sum_strip(const DiagonalsView& matrix, Count first, const Product& product) {
  const double* values = matrix.values + matrix.codes[first];
  for (int i = 0; i < Block; ++i) {
    double sums[Nodes] = {};
    for (int d = 0; d < matrix.count; ++d) {
      for (int j = 0; j < Block; ++j) {
        const double value = values[matrix.diagonals[d].first + (i * Block + j) * matrix.stride];
        if (value == 0) continue;
        const double* x = product.x + (first + matrix.diagonals[d].offset) * Block + j;
#pragma GCC unroll 16
        for (int n = 0; n < Nodes; ++n) sums[n] += value * x[n * Block];
      }
    }
    for (int n = 0; n < Nodes; ++n) product.y[(first + n) * Block + i] = sums[n];
  }
}

template <int Block>
void sum_coded(const DiagonalsView& matrix, Range nodes, const Product& product) {
  const std::uint8_t* codes = matrix.codes;
  const auto is_strip = [&](Count first) {
    return first >= nodes.first && first + strip_nodes <= nodes.last &&
           std::memcmp(codes + first, codes + first + 1, strip_nodes / 2) == 0 &&
           std::memcmp(codes + first, codes + first + strip_nodes / 2, strip_nodes / 2) == 0;
  };
  for (Count node = nodes.first; node < nodes.last;) {
    Count end = node + strip_nodes;
    if (!is_strip(node)) {
      for (end = node + 1; end < nodes.last && codes[end] == codes[node];) ++end;
    }
    // A run's last strip overlaps the one before it.
    if (is_strip(end - strip_nodes)) {
      sum_strip<Block, strip_nodes>(matrix, end - strip_nodes, product);
      node = end;
    }
    for (; node < end; ++node) sum_strip<Block, 1>(matrix, node, product);
  }
}

HEADRACE_VECTORIZED double multiply_nodes(const DiagonalsView& matrix, Range nodes, const Product& product) {
  const Range rows = {nodes.first * matrix.block, nodes.last * matrix.block};
  with_node_block(matrix.block, [&](auto block) {
    if (matrix.codes != nullptr) return sum_coded<block()>(matrix, nodes, product);
    sum_stored<block(), false>(matrix, nodes, product);
    if (has_nan(product.y + rows.first, rows.last - rows.first))
      sum_stored<block(), true>(matrix, nodes, product);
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
