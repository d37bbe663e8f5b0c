// What a sample of a matrix's rows says of how Jacobi's preconditioner will fare.
#pragma once

#include "distributed/matrix_part.hpp"

namespace headrace {

enum class Profile {
  // Most rows nearly annihilate a constant, as a differential operator's do, and neighbours have neighbours
  // in common. Jacobi then needs more iterations the larger the matrix is.
  mesh,
  // Such rows with few neighbours in common. Jacobi needs few iterations at any size.
  random_graph,
  // Such as a dominant diagonal.
  other
};

Profile profile_of(const MatrixPart& matrix);

}  // namespace headrace
