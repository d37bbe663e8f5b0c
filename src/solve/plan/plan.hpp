// How to build a preconditioner. Its parts are preconditioners in turn, so any can stand inside any other.
#pragma once

#include <string>
#include <vector>

#include "headrace/solver.hpp"
#include "runtime/portable.hpp"

namespace headrace {

struct Plan {
  // A name in precond/catalog.cpp. Empty for the usual choice of whatever this is a part of.
  std::string name;
  // chebyshev, krylov: the preconditioner within. amg: the smoother, and then the coarsest level's solver.
  std::vector<Plan> parts;
  // chebyshev, krylov: how many steps it takes; 0 for the usual.
  int steps = 0;
  // krylov.
  Method method = Method::gmres;
  // amg: the most rows of a coarsest level whose solver is named.
  Count coarsest_rows = 0;
  // amg: whether the matrix, if it is unsymmetric, is known to be so for another reason than a flow.
  bool lacks_flow = false;
  // jacobi: whether to solve for the constant vector apart, where that pays.
  bool deflates = false;

  bool operator==(const Plan& other) const = default;

  Plan part_or(std::size_t index, const Plan& usual) const {
    return index < parts.size() && !parts[index].name.empty() ? parts[index] : usual;
  }
};

}  // namespace headrace
