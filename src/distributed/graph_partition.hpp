// Cuts a matrix's graph into parts of equal work with few edges between them, by METIS.
#pragma once

#include <span>

#include "headrace/host_array.hpp"
#include "runtime/portable.hpp"

namespace headrace {

// Throws unless this build has METIS, and that can take so many rows.
void require_partitioner(Count rows);

// The part of each row of a square pattern. The rows of a node stay together; `block` is its size, which
// divides the rows.
HostArray<Index> partition_graph(std::span<const Count> offsets, std::span<const Index> columns, int block,
                                 int parts);

}  // namespace headrace
