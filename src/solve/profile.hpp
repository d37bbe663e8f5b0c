// What a sample of a matrix's rows says of how Jacobi's preconditioner will fare.
#pragma once

#include "distributed/matrix_part.hpp"

namespace headrace {

// Whether most rows nearly annihilate a constant, as a differential operator's do, and neighbours have
// neighbours in common, as a mesh's do. Jacobi then needs more iterations the larger the matrix is. With a
// dominant diagonal, or on a random graph, it needs few at any size.
bool looks_like_mesh_operator(const MatrixPart& matrix);

}  // namespace headrace
