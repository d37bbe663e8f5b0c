// Finds how many consecutive rows are one mesh node's, before a partition can part them. The tests are those
// by which multigrid detects nodes, here on the rows as they were given.
#pragma once

#include "distributed/communicator.hpp"

namespace headrace {

// A part's rows in host memory, with the whole matrix's columns.
struct HostRows {
  Count first_row;
  std::span<const Count> offsets;
  std::span<const Index> columns;
  std::span<const double> values;
};

// Collective. 1 where there are no nodes.
int detect_node_size(Communicator& communicator, const HostRows& rows);

}  // namespace headrace
