// What is known of each Krylov method without running it.
#pragma once

#include "headrace/solver.hpp"

namespace headrace {

constexpr bool is_cg(Method method) { return method == Method::cg || method == Method::pipelined_cg; }

}  // namespace headrace
