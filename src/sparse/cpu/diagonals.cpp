// Stored values are streamed a diagonal at a time, with a run's sums in the first-level cache. Coded rows
// have nothing to stream, so their sums stay in registers.
#include "sparse/layouts/diagonals.hpp"

#include <algorithm>
#include <cstring>

#include "sparse/cpu/product.hpp"

namespace headrace::cpu {
namespace {

// Each stream is read a page of memory at a time.
constexpr Count page_bytes = 4096;
// Enough independent sums to hide an addition's latency.
constexpr int strip_nodes = 16;

template <class Real>
struct Operands {
  const Real* values;
  const Real* x;
  Real* y;
};

// As many bytes in either precision.
template <class Real>
constexpr Count piece_nodes = page_bytes / sizeof(Real);

// Each unknown of a node has its own array of sums, so that only x has to be taken apart.
template <class Form, bool IsCareful, class Real>
void add_diagonal(const DiagonalsView& matrix, const Diagonal& diagonal, Range nodes,
                  const Operands<Real>& operands, Real* all_sums) {
  constexpr int side = Form::side;
  const Count first = std::max<Count>(nodes.first, -diagonal.offset);
  const Count count = std::min(nodes.last, Count{matrix.column_nodes} - diagonal.offset) - first;
  if (count <= 0) return;
  const Real* values[side][side];
  for (int i = 0; i < side; ++i) {
    for (int j = 0; j < side; ++j)
      values[i][j] = operands.values + (matrix.start_of<Form>(diagonal, i, j) + first);
  }
  const Real conjugation = diagonal.is_transposed ? -1 : 1;
  const Real* __restrict x = operands.x + (first + diagonal.offset) * side;
  Real* __restrict sums = all_sums + (first - nodes.first);
#pragma omp simd
  for (Count n = 0; n < count; ++n) {
#pragma GCC unroll 3
    for (int i = 0; i < side; ++i) {
#pragma GCC unroll 3
      for (int j = 0; j < side; ++j) {
        const Real value = Form::is_complex && i != j ? conjugation * values[i][j][n] : values[i][j][n];
        sums[i * piece_nodes<Real> + n] += term<IsCareful>(Form::with_sign(i, j, value), x[n * side + j]);
      }
    }
  }
}

template <class Form, bool IsCareful, class Real>
void sum_stored(const DiagonalsView& matrix, Range nodes, const Operands<Real>& operands) {
  constexpr int side = Form::side;
  const Count count = nodes.last - nodes.first;
  alignas(64) Real sums[side * piece_nodes<Real>];
  for (int i = 0; i < side; ++i) std::fill_n(sums + i * piece_nodes<Real>, count, Real{0});
  for (int d = 0; d < matrix.count; ++d)
    add_diagonal<Form, IsCareful>(matrix, matrix.diagonals[d], nodes, operands, sums);
  Real* y = operands.y + nodes.first * side;
  for (Count n = 0; n < count; ++n) {
    for (int i = 0; i < side; ++i) y[n * side + i] = sums[i * piece_nodes<Real> + n];
  }
}

// For nodes with one code. Passing over zeros also passes over the columns that are out of range.
template <class Form, int Nodes, class Real>
void sum_strip(const DiagonalsView& matrix, Count first, const Operands<Real>& operands) {
  constexpr int side = Form::side;
  const Real* values = operands.values + matrix.codes[first];
  for (int i = 0; i < side; ++i) {
    Real sums[Nodes] = {};
    for (int d = 0; d < matrix.count; ++d) {
      for (int j = 0; j < side; ++j) {
        const Real value =
            Form::with_sign(i, j, values[matrix.diagonals[d].first + Form::place(i, j) * matrix.stride]);
        if (value == 0) continue;
        const Real* x = operands.x + (first + matrix.diagonals[d].offset) * side + j;
#pragma GCC unroll 16
        for (int n = 0; n < Nodes; ++n) sums[n] += value * x[n * side];
      }
    }
    for (int n = 0; n < Nodes; ++n) operands.y[(first + n) * side + i] = sums[n];
  }
}

template <class Form, class Real>
void sum_coded(const DiagonalsView& matrix, Range nodes, const Operands<Real>& operands) {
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
      sum_strip<Form, strip_nodes>(matrix, end - strip_nodes, operands);
      node = end;
    }
    for (; node < end; ++node) sum_strip<Form, 1>(matrix, node, operands);
  }
}

HEADRACE_VECTORIZED double multiply_nodes(const DiagonalsView& matrix, Range nodes, const Product& product) {
  const Range rows = {nodes.first * matrix.block, nodes.last * matrix.block};
  const Operands<double> operands = {matrix.values, product.x, product.y};
  with_block_form(matrix, [&]<class Form>(Form /*form*/) {
    if (matrix.codes != nullptr) return sum_coded<Form>(matrix, nodes, operands);
    sum_stored<Form, false>(matrix, nodes, operands);
    if (has_nan(product.y + rows.first, rows.last - rows.first))
      sum_stored<Form, true>(matrix, nodes, operands);
  });
  return dot_share(product, rows.first, rows.last);
}

HEADRACE_VECTORIZED void sweep_nodes(const DiagonalsView& matrix, const float* values, Range nodes,
                                     const Sweep sweep) {
  const Operands<float> operands = {values, sweep.x, sweep.y};
  with_block_form(matrix, [&]<class Form>(Form /*form*/) {
    if (matrix.codes != nullptr) return sum_coded<Form>(matrix, nodes, operands);
    sum_stored<Form, false>(matrix, nodes, operands);
  });
  const Count last = nodes.last * matrix.block;
#pragma omp simd
  for (Count row = nodes.first * matrix.block; row < last; ++row) sweep.finish(row, operands.y[row]);
}

Count work_of(const DiagonalsView& matrix) {
  return Count{matrix.nodes} * matrix.count * matrix.block * matrix.block;
}

}  // namespace

void sweep(Device& device, const DiagonalsView& matrix, const float* values, const Sweep& sweep) {
  constexpr Count length = piece_nodes<float>;
  for_pieces(device, divide_up(matrix.nodes, length), work_of(matrix), [&](Count piece) {
    sweep_nodes(matrix, values, Range::of_piece(piece, length, matrix.nodes), sweep);
  });
}

void multiply(Device& device, const DiagonalsView& matrix, const Product& product) {
  finish_dot(
      product,
      sum_pieces(device, divide_up(matrix.nodes, piece_nodes<double>), work_of(matrix), [&](Count piece) {
        const Range nodes = Range::of_piece(piece, piece_nodes<double>, matrix.nodes);
        return multiply_nodes(matrix, nodes, product);
      }));
}

}  // namespace headrace::cpu
