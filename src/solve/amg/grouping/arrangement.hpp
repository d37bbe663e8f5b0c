// Finds a structure's nodes where they are not runs of equally many rows: where the unknowns come by
// direction, or single ones were eliminated. Several guesses are made, and a sample of the nodes judges them.
#pragma once

#include "distributed/matrix_part.hpp"
#include "solve/amg/grouping/groups.hpp"

namespace headrace::amg {

// The unknowns renumbered node by node, with a place for every direction.
struct Arrangement {
  int block;
  // For each of the user's rows.
  Buffer<Index> places;
  // For each place; negative where there is none.
  Buffer<Index> rows;
};

// Nothing where the matrix's own nodes will do. The matrix is real, symmetric and on one part. With a
// `given_block`, which is otherwise 0, the nodes are whole and keep their numbers.
std::optional<Arrangement> find_arrangement(const MatrixPart& matrix, int given_block);

// Finds the directions of the rows in groups that lack some.
Arrangement arrange(Device& device, const CsrArrays& csr, const Groups& groups);

// Sets `rows` from `places`.
Arrangement with_rows(Device& device, int block, Count nodes, Buffer<Index> places);
// Quicker, and good enough to judge the groups by: each one's rows take its first places.
Arrangement arrange_by_ranks(Device& device, const Groups& groups);

}  // namespace headrace::amg
