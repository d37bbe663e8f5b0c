// A preconditioner that is built from a Matrix.
#pragma once

#include <string>

#include "sparse/operator.hpp"

namespace headrace {

class Preconditioning : public DeviceOperator {
 public:
  // For people.
  virtual std::string detail() const = 0;
};

}  // namespace headrace
