// Which methods and preconditioners to try on a matrix, in order.
#pragma once

#include <optional>
#include <vector>

#include "solve/plan/features.hpp"

namespace headrace {

// What the user has fixed.
struct Request {
  Method method = Method::automatic;
  std::optional<Plan> precond;
};

// The one place where the public names of preconditioners become plans.
Request request_of(const SolverOptions& options);

struct Attempt {
  Method method;
  Plan precond;

  bool operator==(const Attempt& other) const = default;
};

// Never empty. Jacobi stands first, for the planner to pass over. `kind` may be one that the iterations have
// shown.
std::vector<Attempt> list_attempts(const Features& features, MatrixKind kind, const Request& request);

}  // namespace headrace
