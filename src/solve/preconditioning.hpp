// A preconditioner that is built from a Matrix.
#pragma once

#include <string>
#include <vector>

#include "headrace/solver.hpp"
#include "sparse/operator.hpp"

namespace headrace {

class Preconditioning : public DeviceOperator {
 public:
  // For people.
  virtual std::string detail() const = 0;
  virtual std::vector<MultigridLevel> levels() const { return {}; }
};

}  // namespace headrace
