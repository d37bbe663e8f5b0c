#include "solve/precond/user_operator.hpp"

#include "solve/precond/listed.hpp"
#include "sparse/conversion.hpp"
#include "sparse/multivector.hpp"

namespace headrace {
namespace {

class UserInverse final : public ApproximateInverse {
 public:
  explicit UserInverse(const Site& site)
      : ApproximateInverse(site.system),
        map_(system_.device, site.custom, system_.entries != nullptr ? &system_.entries->order : nullptr) {}

  void apply(const Product& product) const override { map_.apply(product); }

 private:
  UserOperator map_;
};

}  // namespace

UserOperator::UserOperator(Device& device, std::shared_ptr<const Operator> map, const RowOrder* order)
    : device_(device),
      map_(std::move(map)),
      order_(order),
      rows_(map_->rows() * doubles_per_number(map_->is_complex())) {}

void UserOperator::apply_to_one(const double* x, double* y) const {
  const auto rows = static_cast<std::size_t>(rows_);
  if (order_ == nullptr || order_->is_identity()) return map_->apply({x, rows}, {y, rows});
  // y holds x in the user's order until it is needed for the result.
  const Buffer<double> user_y(device_, rows_);
  order_->to_user(device_, x, y);
  map_->apply({y, rows}, user_y.span());
  order_->from_user(device_, user_y.data(), y);
}

void UserOperator::apply(const Product& product) const {
  // On a GPU the host cannot see the flags, and a product past the stop does no harm.
  if (!device_.is_gpu() && product.is_skipped()) return;
  if (product.width == 1) {
    apply_to_one(product.x, product.y);
  } else {
    const SeparateVectors x(device_, rows_, product.width);
    const SeparateVectors y(device_, rows_, product.width);
    store_columns(device_, {rows_, product.width}, product.x, x.columns());
    for (int c = 0; c < product.width; ++c) apply_to_one(x.columns()[c], y.columns()[c]);
    load_columns(device_, {rows_, product.width}, y.columns(), product.y);
  }
  add_dots(device_, rows_, product);
}

class CustomPreconditioner final : public Factory {
  Traits traits() const override {
    return {.definiteness = Definiteness::always, .needs_entries = false, .is_users = true};
  }
  std::unique_ptr<ApproximateInverse> make(const Site& site, const Plan& /*plan*/) const override {
    return std::make_unique<UserInverse>(site);
  }
};

template const Factory& factory_for<CustomPreconditioner>();

}  // namespace headrace
