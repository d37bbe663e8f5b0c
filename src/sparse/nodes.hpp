// Finds the mesh's nodes: the runs of consecutive rows that are one point's unknowns. That is done once, on
// the rows as they were given. Partitions keep the nodes whole, layouts store their blocks, and multigrid
// aggregates them.
#pragma once

#include <functional>

#include "sparse/import.hpp"

namespace headrace {

// From rows to nodes. In a real form, both parts of a complex unknown are in one node.
struct NodeMap {
  int size = 1;

  HEADRACE_HD Count node_of(Count row) const { return row / size; }
};

// What a sample of the rows says for each size of node. Those of several parts add up.
struct NodeVotes {
  static constexpr int largest_size = 6;

  int cast[largest_size + 1] = {};
  int in_favour[largest_size + 1] = {};

  HEADRACE_HD void operator+=(const NodeVotes& other) {
    for (int size = 0; size <= largest_size; ++size) {
      cast[size] += other.cast[size];
      in_favour[size] += other.in_favour[size];
    }
  }

  // The largest likely size for which `is_allowed` holds, where that is given.
  NodeMap decide(bool is_complex, const std::function<bool(int size)>& is_allowed = {}) const;
};

// For rows from `first_row` on, of a matrix with `all_rows`. Their columns stand in for those of `rows`, and
// may come in any order.
NodeVotes vote_on_nodes(Device& device, const CsrArrays& rows, IndexReader columns, Count first_row,
                        Count all_rows);

// Of a whole matrix.
NodeMap find_nodes(Device& device, const CsrArrays& csr);

}  // namespace headrace
