// Exact factors as a preconditioner.
#pragma once

#include "solve/direct/factor_store.hpp"
#include "solve/precond/approximate_inverse.hpp"

namespace headrace::direct {

class Factorisation final : public ApproximateInverse {
 public:
  // The system has entries. If it is to be positive, it stands for -A's inverse where A's diagonal is
  // negative.
  Factorisation(const System& system, Wish wish, bool is_positive);

  // Once it is ready.
  const SharedFactors& factors() const { return *factors_; }
  Kind kind() const { return factors_->findings().kind; }

  std::optional<Cost> analyse(double most_seconds) override;
  bool is_ready() const override { return factors_ != nullptr; }
  void set_up() override { factors_ = store_->factors(wish_); }
  // The analysis stays whatever happens.
  bool follow_values(Reuse reuse) override;

  void apply(const Product& product) const override;
  std::size_t bytes() const override;
  std::string detail() const override;

 private:
  Wish wish_;
  bool is_positive_;
  std::shared_ptr<FactorStore> store_;
  std::shared_ptr<const SharedFactors> factors_;
};

}  // namespace headrace::direct
