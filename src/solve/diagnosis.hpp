// What the user is told: why a solve ended as it did.
#pragma once

#include "headrace/solver.hpp"
#include "solve/outcome.hpp"
#include "solve/plan/candidates.hpp"

namespace headrace {

// Fills in the status, the message and the warnings. `matrix` is null for a user's operator.
void explain(const Outcome& outcome, const MatrixData* matrix, const Attempt& attempt,
             const SolveOptions& options, Result& result);

}  // namespace headrace
