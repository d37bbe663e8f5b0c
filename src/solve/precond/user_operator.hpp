// A user's Operator as the methods see one.
#pragma once

#include <memory>

#include "headrace/operator.hpp"
#include "sparse/operator.hpp"
#include "sparse/reorder.hpp"

namespace headrace {

class UserOperator final : public LinearOperator {
 public:
  // The solver's vectors are in `order`, and the user's operator sees them in the user's. The order may be
  // null, and otherwise outlives this.
  UserOperator(Device& device, std::shared_ptr<const Operator> map, const RowOrder* order);

  Shape shape() const override { return {rows_, rows_, map_->is_complex()}; }
  void apply(const Product& product) const override;

 private:
  void apply_to_one(const double* x, double* y) const;

  Device& device_;
  std::shared_ptr<const Operator> map_;
  const RowOrder* order_;
  Count rows_;
};

}  // namespace headrace
