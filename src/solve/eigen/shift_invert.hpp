// (K - pole M)^-1 M, whose largest values are the pencil's that are nearest to the pole.
#pragma once

#include "solve/eigen/shifted.hpp"
#include "solve/eigen/transformation.hpp"

namespace headrace::spectral {

// What is known of an end of the spectrum: a value near it, and about how far off that may be.
struct Glimpse {
  double value;
  double doubt;
};

class ShiftInvert final : public Transformation {
 public:
  // Finds a pole and factors there, or throws InputError. `which` is not `largest_magnitude`. The references
  // outlive this.
  ShiftInvert(Pencil& pencil, ShiftedFactors& factors, Which which, double shift,
              std::optional<Glimpse> glimpse, const Journal& journal);

  void prepare() override;
  void apply(PanelSpan x, PanelSpan y) const override;
  InnerProduct inner_product() const override;
  bool inverts() const override { return true; }
  double eigenvalue(double value) const override { return pole_ + 1 / value; }
  double distance(double eigenvalue) const override;
  double rank(double value) const override;
  double residual(RitzValue ritz) const override;
  bool step_aside(double largest, double next) override;
  Verdict review(std::span<const RitzValue> pairs, int wanted, int found) override;
  std::optional<Count> count_within(double distance) override;
  void require(int count) override;

 private:
  bool try_pole(double pole, Sign sign);
  bool try_move(double pole, int found);
  void find_end(std::optional<Glimpse> glimpse);
  void find_near(double shift);
  void require_definite_stiffness();
  // How many eigenvalues lie below, up to a constant.
  std::optional<Count> count_below(double shift);

  Pencil& pencil_;
  ShiftedFactors& factors_;
  const Journal& journal_;
  // Where distances count from: upwards for a side of 1, downwards for -1, and both ways for 0.
  double origin_;
  int side_;
  double pole_ = 0;
  // Unless it is `any`, no eigenvalue lies between the origin and the pole, nor on the pole's other side.
  Sign sign_ = Sign::any;
  Count below_pole_ = 0;
  // Where the pole has left a one-sided origin.
  std::optional<Count> below_origin_;
  int steps_aside_ = 0;
  bool has_pole_factors_ = false;
  int failed_moves_ = 0;
  bool has_enough_ = false;
};

}  // namespace headrace::spectral
