// Takes several columns as far as they can go together, sharing each pass over the matrix and the
// preconditioner. Most are then settled. Whatever needs a closer look is left to go on alone, from its best
// x.
#pragma once

#include <span>

#include "solve/check/verifier.hpp"
#include "solve/refinement.hpp"

namespace headrace {

// Collective, for 2 to max_vectors columns whose b is not zero. Returns false where the monitor stopped it.
bool run_together(const Engine& engine, const SolveOptions& options, Verifier& verifier,
                  std::span<Column* const> columns);

}  // namespace headrace
