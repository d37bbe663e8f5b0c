// Why an attempt ended.
#pragma once

#include <optional>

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
  beyond_single,  // x does not fit the caller's array
  inconsistent,
  ill_conditioned  // the residual is small, but x could not be shown to be right
};

// Whether it was stopped from outside, with nothing found against it.
inline bool is_interruption(std::optional<Ending> ending) {
  return ending == Ending::limit || ending == Ending::monitor || ending == Ending::slow;
}

}  // namespace headrace
