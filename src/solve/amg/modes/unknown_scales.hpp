// Undoes a scaling of a symmetric matrix's rows and columns, after which constants are no longer near its
// null space. The matrix is real and on one part.
#pragma once

#include "solve/amg/exact_level.hpp"
#include "sparse/block_matrix.hpp"

namespace headrace::amg {

// A v for which diag(v) A diag(v) nearly annihilates a constant in each direction, and has a diagonal of
// about 1 / level.scale. Empty where A does so itself, or no scaling of it would. `sign` is the diagonal's.
Buffer<double> find_unknown_scales(const ExactLevel& level, double sign);

// Negates some of `scales`, so that with them the couplings between any two regions add up to the sign that
// they have in diffusion. With them and `unit`, the diagonal is 1.
void choose_signs(Device& device, const BlockMatrix& scalar, double unit, double* scales);

}  // namespace headrace::amg
