// What shows that rows are the unknowns of one node. Zeros within a node's blocks may have been left out. Its
// rows still have the same other nodes as neighbours, or else each adds up to zero over every direction on
// its own.
#pragma once

#include <cmath>

#include "sparse/nodes.hpp"

namespace headrace {

struct RowTraits {
  static constexpr Count longest_read = 256;
  // Of a row's l1 norm; a file with seven digits leaves less.
  static constexpr double vanishing_sum = 1e-6;

  // Of the other nodes that it couples to: a bit for each, whatever their order and however often they come.
  static constexpr int words = 4;
  std::uint64_t neighbours[words] = {};
  bool annihilates_translations = true;
  // A bit for each direction that it couples to.
  unsigned directions = 0;

  // Or a few less.
  HEADRACE_HD int neighbour_count() const {
    int count = 0;
    for (const std::uint64_t word : neighbours)
      count += count_bits(static_cast<unsigned>(word)) + count_bits(static_cast<unsigned>(word >> 32));
    return count;
  }

  HEADRACE_HD bool has_neighbours_of(const RowTraits& other) const {
    bool is_same = true;
    for (int w = 0; w < words; ++w) is_same &= neighbours[w] == other.neighbours[w];
    return is_same;
  }
};

// columns[entry] numbers the unknowns node by node.
template <class Columns>
HEADRACE_HD RowTraits traits_of(const CsrArrays& rows, Columns columns, Count row, Count node,
                                NodeMap nodes) {
  RowTraits traits;
  double sums[NodeVotes::largest_size] = {};
  double norm = 0;
  const Count first = rows.offsets[row];
  for (Count k = first; k < first + smaller(rows.length(row), RowTraits::longest_read); ++k) {
    const Count other = nodes.node_of(columns[k]);
    const std::uint64_t bit = scramble(other);
    if (other != node) traits.neighbours[(bit >> 6) % RowTraits::words] |= std::uint64_t{1} << bit % 64;
    sums[columns[k] - other * nodes.size] += rows.values[k];
    traits.directions |= 1U << (columns[k] - other * nodes.size);
    norm += std::fabs(rows.values[k]);
  }
  for (const double sum : sums)
    traits.annihilates_translations &= std::fabs(sum) <= RowTraits::vanishing_sum * norm;
  return traits;
}

}  // namespace headrace
