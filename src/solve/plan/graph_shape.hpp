// A glance at how a matrix's graph spreads, from which the cost of its factors follows to within a few times.
#pragma once

#include "distributed/matrix_part.hpp"

namespace headrace {

struct GraphShape {
  // How many rows are within so many steps of one grows by this power of them.
  double dimension = 3;
  // The rows that would cut the whole in two, if it were as wide as it is long.
  double separator = 0;
};

// Collective. It searches around a few rows of each part.
GraphShape shape_of_graph(const MatrixPart& matrix);

}  // namespace headrace
