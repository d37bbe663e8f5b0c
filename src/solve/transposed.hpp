// The plain transpose of a square matrix, for solves with it.
#pragma once

#include "distributed/matrix_part.hpp"

namespace headrace {

// Collective. Each part has the rows that it has of the matrix, by the same names.
std::unique_ptr<MatrixPart> transpose_of(const MatrixPart& matrix);

}  // namespace headrace
