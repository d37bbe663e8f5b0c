// How the solve of one right-hand side has gone so far.
#pragma once

#include <optional>
#include <vector>

#include "solve/null_space.hpp"
#include "solve/stop_rule.hpp"

namespace headrace {

enum class Ending {
  converged,
  limit,
  monitor,
  slow,       // it gave way to another attempt
  stagnated,  // the true residual does not follow the running one
  stalled,    // the running residual has stopped falling
  indefinite,
  diverged,
  overflowed,
  inconsistent
};

struct Outcome {
  Ending ending = Ending::converged;
  Count iterations = 0;
  // The true norms relative to b's, and the smallest rtol that they would meet.
  ResidualNorms relative;
  double reached = 0;
  // Whether rounding explains all that is left of the residual.
  bool is_at_floor = false;
  // As `reached`, by the running residual at the last iteration.
  double running = 1;
  std::vector<double> history;
  std::optional<double> condition;
  Inconsistency inconsistency;

  bool is_trouble() const {
    return ending != Ending::converged && ending != Ending::limit && ending != Ending::monitor;
  }
  // Whether another method or preconditioner might do better.
  bool is_failure() const { return is_trouble() && (ending == Ending::slow || !is_at_floor); }
};

}  // namespace headrace
