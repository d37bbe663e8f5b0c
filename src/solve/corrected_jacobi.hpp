// Jacobi's preconditioner for the Laplacian of a well-connected graph that is only lightly grounded. All its
// eigenvalues but the constant vector's lie near the diagonal's, and that one costs a third of the
// iterations. So the constant is solved for apart: z = r / D + sum(r) / sum(A).
#pragma once

#include "distributed/matrix_part.hpp"
#include "solve/preconditioning.hpp"

namespace headrace {

// Collective. Null where a constant is far from a null vector, or is one up to rounding.
std::unique_ptr<Preconditioning> make_corrected_jacobi(const MatrixPart& matrix);

}  // namespace headrace
