// The condition number that conjugate gradients have seen. Their coefficients are the factors of a Lanczos
// matrix, whose extreme eigenvalues approach those of the preconditioned matrix from within.
#pragma once

#include <optional>
#include <span>

#include "solve/krylov/cg_recurrence.hpp"

namespace headrace {

// To about 2%, from the records of one run. Nothing where there are none.
std::optional<double> estimate_condition(std::span<const IterationRecord> records);

}  // namespace headrace
