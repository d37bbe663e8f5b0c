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
// By Cholesky's factors, for a level on one part. Null where it is singular or indefinite, or they would not
// fit or take longer in a typical solve.
std::unique_ptr<CoarsestSolver> make_factored_solver(const ExactLevel& level, const double* scales,
                                                     double most_seconds);

}  // namespace headrace::amg
