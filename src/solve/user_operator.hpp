// A user's Operator as the methods see one.
#pragma once

#include <memory>

#include "headrace/operator.hpp"
#include "solve/krylov/cg_steps.hpp"
#include "sparse/operator.hpp"
#include "sparse/reorder.hpp"

namespace headrace {

class UserOperator final : public DeviceOperator {
 public:
  // The solver's vectors are in `order`, and the user's operator sees them in the user's.
  UserOperator(Device& device, std::shared_ptr<const Operator> map, const RowOrder& order);

  void multiply(const Product& product) const override;

 private:
  Device& device_;
  std::shared_ptr<const Operator> map_;
  const RowOrder& order_;
  std::unique_ptr<CgSteps> steps_;
};

}  // namespace headrace
