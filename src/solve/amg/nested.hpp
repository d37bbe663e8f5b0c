// Any preconditioner as a level's smoother or as the coarsest level's solver. It is built on a copy of the
// level as a matrix of its own, and works in double precision.
#pragma once

#include "solve/amg/parts.hpp"
#include "solve/plan/plan.hpp"

namespace headrace::amg {

std::unique_ptr<Smoother> make_nested_smoother(const Plan& plan, const ExactLevel& level,
                                               const double* scales);
std::unique_ptr<CoarsestSolver> make_nested_solver(const Plan& plan, const ExactLevel& level,
                                                   const double* scales);

}  // namespace headrace::amg
