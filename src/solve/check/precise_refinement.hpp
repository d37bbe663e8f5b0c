// Iterative refinement that takes the residual a hundred times below its own rounding. No eigenvector that
// double precision can resolve stays hidden there, and the last step's size shows the error.
#pragma once

#include "solve/check/check.hpp"

namespace headrace {

// Collective. Sets the outcome's error where it converges. After a failure, x may be far worse than before.
Ending refine_precisely(const Check& check);

}  // namespace headrace
