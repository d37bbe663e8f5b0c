// The usual smoother: l1-Jacobi with Chebyshev's weights, which needs no eigenvalue estimate. Each step is
// one sweep, and the first from zero is free.
#pragma once

#include "solve/amg/parts.hpp"

namespace headrace::amg {

std::unique_ptr<Smoother> make_l1_jacobi(bool is_symmetric, const LevelFacts& own, const LevelFacts& finest);

}  // namespace headrace::amg
