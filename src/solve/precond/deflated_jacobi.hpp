// Jacobi's preconditioner for the Laplacian of a well-connected graph that is only lightly grounded. All its
// eigenvalues but the constant vector's lie near the diagonal's, and that one costs a third of the
// iterations. So the constant is solved for apart: z = r / D + sum(r) / sum(A).
#pragma once

#include "solve/precond/approximate_inverse.hpp"

namespace headrace {

// Collective. Null where a constant is far from a null vector, or is one up to rounding, or there is no room.
std::unique_ptr<ApproximateInverse> make_deflated_jacobi(const System& system);

}  // namespace headrace
