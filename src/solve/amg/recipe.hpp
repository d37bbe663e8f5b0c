// The parts that a plan names, or else the usual ones: smoothed aggregation, l1-Jacobi and a dense inverse.
#pragma once

#include "solve/amg/parts.hpp"
#include "solve/plan/plan.hpp"

namespace headrace::amg {

Recipe recipe_of(const Plan& plan);

}  // namespace headrace::amg
