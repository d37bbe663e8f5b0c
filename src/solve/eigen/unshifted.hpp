// M^-1 K itself, for the ends of the spectrum. It needs no factors where M is diagonal.
#pragma once

#include "solve/eigen/shift_invert.hpp"

namespace headrace::spectral {

class Unshifted final : public Transformation {
 public:
  // `factors` are M's, or null where that is diagonal. `is_slow` is asked before each restart.
  Unshifted(const Pencil& pencil, const ShiftedFactors* factors, Which which, std::function<bool()> is_slow)
      : pencil_(pencil), factors_(factors), which_(which), is_slow_(std::move(is_slow)) {}

  void apply(PanelSpan x, PanelSpan y) const override {
    if (pencil_.mass() == Mass::identity) return pencil_.apply_stiffness(x, y);
    const Panels product(pencil_.device(), x.rows, 1);
    pencil_.apply_stiffness(x, product);
    if (factors_ != nullptr) return factors_->solve(product, y);
    divide_rows(pencil_.device(), product, pencil_.mass_sizes().diagonal.data(), y);
  }

  InnerProduct inner_product() const override { return mass_inner_product(pencil_); }
  bool inverts() const override { return false; }
  double eigenvalue(double value) const override { return value; }

  double distance(double value) const override {
    return which_ == Which::smallest ? value : which_ == Which::largest ? -value : -std::fabs(value);
  }

  double residual(RitzValue ritz) const override {
    return ritz.error / std::max(std::fabs(ritz.value), 1e-6 * pencil_.scale());
  }

  Verdict review(std::span<const RitzValue> pairs, int wanted, int /*found*/) override {
    const auto [low, high] = std::ranges::minmax(pairs, {}, &RitzValue::value);
    lowest_ = {low.value, 2 * low.error};
    highest_ = {high.value, 2 * high.error};
    least_wanted_ = std::fabs(pairs[wanted - 1].value);
    return is_slow_() ? Verdict::give_way : Verdict::go_on;
  }

  // The rest holds once it has given way.

  Glimpse glimpse(Which end) const { return end == Which::smallest ? lowest_ : highest_; }
  // Whether some of those that are wanted may lie at that end.
  bool may_need(Which end) const {
    if (which_ != Which::largest_magnitude) return end == which_;
    const Glimpse own = glimpse(end);
    return (end == Which::smallest ? -own.value : own.value) + 5 * own.doubt >= 0.9 * least_wanted_;
  }

 private:
  const Pencil& pencil_;
  const ShiftedFactors* factors_;
  Which which_;
  std::function<bool()> is_slow_;
  Glimpse lowest_ = {};
  Glimpse highest_ = {};
  double least_wanted_ = 0;
};

}  // namespace headrace::spectral
