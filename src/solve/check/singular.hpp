// Systems that are singular to working precision, with null vectors other than constants. Refinement does not
// converge on them, since it cannot hold x still along those. All of it is collective.
#pragma once

#include "solve/check/check.hpp"
#include "solve/check/shifted_factors.hpp"

namespace headrace {

// After refinement has converged. Returns `stalled` where x may be the exact solution of a singular matrix as
// it was rounded, and otherwise `converged` unless it is interrupted.
Ending test_sensitivity(const Check& check);

// Each returns the ending, or nothing where x cannot be shown to be right even without the null space.
std::optional<Ending> solve_singular_by_factors(const Check& check, const ShiftedFactors& factors);
// `error` is a guess of the present one.
std::optional<Ending> solve_singular_by_iteration(const Check& check, double error);

}  // namespace headrace
