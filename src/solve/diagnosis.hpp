// What the user is told: why a system is refused, and why a solve ended as it did.
#pragma once

#include <string_view>

#include "headrace/solver.hpp"
#include "runtime/portable.hpp"

namespace headrace {

struct Outcome;

// Throws InputError for a matrix that is plainly not square, symmetric and definite.
void check_suits_cg(const MatrixData& matrix);
void check_options(const SolveOptions& options);
[[noreturn]] void refuse_not_finite(std::string_view vector, Count row);

// Fills in the status, the message and the warnings. `matrix` is null for a user's operator.
void explain(const Outcome& outcome, const MatrixData* matrix, const SolveOptions& options, Result& result);

}  // namespace headrace
