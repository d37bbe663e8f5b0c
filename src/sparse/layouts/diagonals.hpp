// The packed layout of a matrix whose blocks lie on a few diagonals, as on a structured grid. It has no
// indices. Where few rows are distinct, each row is one byte that names its values. Otherwise a symmetric
// matrix keeps its upper diagonals alone, and reads each of them twice; the second read comes from cache.
#pragma once

#include <cstdint>
#include <memory>

#include "sparse/node_pattern.hpp"
#include "sparse/operator.hpp"

namespace headrace {

struct DiagonalsView {
  // A 27-point stencil fits.
  static constexpr int max_diagonals = 32;

  // Element (i, j) of a node's block on this diagonal is
  // values[first + (i * block + j) * stride + (codes ? codes[node] : node)], with i and j swapped if
  // transposed. It is zero where the matrix has no entry, and may not exist where the column is out of range.
  struct Diagonal {
    Count first;
    Index offset;
    bool is_transposed;
  };

  Index nodes;
  Index column_nodes;
  int block;
  int count;
  Count stride;
  const double* values;
  const std::uint8_t* codes;
  Diagonal diagonals[max_diagonals];

  HEADRACE_HD Count start_of(const Diagonal& diagonal, int i, int j, int block_size) const {
    return diagonal.first + (diagonal.is_transposed ? j * block_size + i : i * block_size + j) * stride;
  }
};

// Null where the matrix has too many diagonals, or they are too empty to pay.
std::unique_ptr<StoredMatrix> try_diagonals(Device& device, const NodePattern& pattern);

}  // namespace headrace
