#include "solve/user_operator.hpp"

namespace headrace {

UserOperator::UserOperator(Device& device, std::shared_ptr<const Operator> map, const RowOrder& order)
    : device_(device), map_(std::move(map)), order_(order), steps_(make_cg_steps(device)) {}

void UserOperator::multiply(const Product& product) const {
  // On a GPU the host cannot see the flag, and a product past the stop does no harm.
  if (!device_.is_gpu() && product.is_skipped()) return;
  const auto rows = static_cast<std::size_t>(map_->rows());
  if (order_.is_identity()) {
    map_->apply({product.x, rows}, {product.y, rows});
  } else {
    // y holds x in the user's order until it is needed for the result.
    const Buffer<double> user_y(device_, map_->rows());
    order_.to_user(device_, product.x, product.y);
    map_->apply({product.y, rows}, {user_y.data(), rows});
    order_.from_user(device_, user_y.data(), product.y);
  }
  if (product.dot != nullptr) steps_->dot(product.x, product.y, rows, product.dot);
}

}  // namespace headrace
