// Tells the nodes of shells and frames, which have rotations too, from those of the solid that they stand on.
#pragma once

#include "solve/amg/exact_level.hpp"

namespace headrace::amg {

// The level has three unknowns a node and is on one part, so each joint is two nodes in a row: its
// displacements, and then its rotations. Returns the first of those for both, and -1 for a solid's node; or
// nothing where there is no joint. `user_rows` has the user's number of each row, or is null where the nodes
// keep their order.
Buffer<Index> find_joints(const ExactLevel& level, const Index* user_rows);

// For a level of six unknowns a node: whether a sample shows some of those to be two nodes of a solid.
bool has_paired_solid_nodes(const ExactLevel& level);

}  // namespace headrace::amg
