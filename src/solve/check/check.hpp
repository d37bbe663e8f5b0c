// One column's x, as the stop rule `accurate` checks it under one attempt.
#pragma once

#include "solve/check/structure.hpp"
#include "solve/refinement.hpp"

namespace headrace {

// Steps of refinement that stop shrinking below this are rounding.
inline constexpr double rounding_step = 1e-12;

struct Check {
  const Engine& engine;
  const SolveOptions& options;
  // Null for a user's operator.
  Structure* structure;
  Column& column;
  // Of x's relative error.
  double tolerance;

  // With a null space that is not of constants. Collective.
  bool may_be_singular() const {
    return structure == nullptr || !structure->has_only_constant_null_vectors();
  }
};

}  // namespace headrace
