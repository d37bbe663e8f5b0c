// An iteration gets x right as a whole. Where it falls by many decades away from a small source, as heat does
// in a short time, that leaves the far values as noise. Factors keep their digits.
#pragma once

#include "solve/refinement.hpp"

namespace headrace {

// Collective. Whether b is nearly all zeros, and much of x lies below `tolerance` of its largest value.
bool has_faint_far_field(const System& system, const Column& column, double tolerance);

}  // namespace headrace
