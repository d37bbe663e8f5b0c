// The solver's enumerations as text.
#include <array>

#include "headrace/solver.hpp"

namespace headrace {

std::string_view to_string(Method method) {
  return std::array{"auto", "cg", "minres", "gmres", "bicgstab", "pipelined-cg"}.at(static_cast<int>(method));
}

std::string_view to_string(Preconditioner preconditioner) {
  return std::array{"auto", "none", "jacobi", "amg", "cholesky", "lu", "custom"}.at(
      static_cast<int>(preconditioner));
}

std::string_view to_string(StopRule rule) {
  return std::array{"both", "residual", "accurate"}.at(static_cast<int>(rule));
}

std::string_view to_string(Status status) {
  return std::array{"converged", "max_iterations", "stagnated", "breakdown", "stopped"}.at(
      static_cast<int>(status));
}

}  // namespace headrace
