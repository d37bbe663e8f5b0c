// The solver's enumerations as text. The preconditioners' names are in precond/catalog.cpp.
#include <array>

#include "headrace/solver.hpp"

namespace headrace {

std::string_view to_string(Method method) {
  return std::array{"auto", "cg", "minres", "gmres", "bicgstab", "pipelined-cg", "cocg", "direct"}.at(
      static_cast<int>(method));
}

std::vector<Method> all_methods() {
  using enum Method;
  return {automatic, cg, pipelined_cg, minres, gmres, bicgstab, cocg, direct};
}

std::string_view to_string(StopRule rule) {
  return std::array{"both", "residual", "accurate"}.at(static_cast<int>(rule));
}

std::string_view to_string(Status status) {
  return std::array{"converged", "max_iterations", "stagnated", "breakdown", "stopped"}.at(
      static_cast<int>(status));
}

}  // namespace headrace
