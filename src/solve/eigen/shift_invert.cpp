#include "solve/eigen/shift_invert.hpp"

#include <fmt/format.h>

namespace headrace::spectral {
namespace {

// Of the pencil's scale, how far a pole keeps from a singular matrix. The later ones allow for a file's
// digits.
constexpr double clearances[] = {1e-12, 1e-9, 1e-5};
// Of the largest ratio of K's rows to M's. The first is past every eigenvalue where M is diagonal.
constexpr double bounds[] = {1.01, 30, 1e4};
// A pole that is this many times nearer to one eigenvalue than to the next steps off it, by that share of the
// way.
constexpr double too_near = 1e3;
constexpr double aside_share = 0.05;
// Of its own size over its distance, from where it is on one; and the share of that size that it then steps.
constexpr double on_an_eigenvalue = 1e9;
constexpr double first_step_aside = 1e-6;
constexpr int most_failed_moves = 3;
// An eigenvalue of this many times that ratio is infinite but for rounding.
constexpr double infinite_ratio = 1e10;

[[noreturn]] void refuse_pair(std::string_view why) {
  throw InputError(fmt::format(
      "neither K nor M is positive definite, so the eigenvalues need not be real: {}. Eliminate constraints "
      "that have multipliers, support a body that is to buckle, or negate both matrices",
      why));
}

}  // namespace

ShiftInvert::ShiftInvert(Pencil& pencil, ShiftedFactors& factors, Which which, double shift,
                         std::optional<Glimpse> glimpse, const Journal& journal)
    : pencil_(pencil),
      factors_(factors),
      journal_(journal),
      origin_(shift),
      side_(which == Which::nearest                             ? 0
            : which == Which::smallest || which == Which::above ? 1
                                                                : -1) {
  if (pencil.mass() == Mass::indefinite) require_definite_stiffness();
  if (which != Which::smallest && which != Which::largest) {
    find_near(shift);
  } else if (pencil.mass() != Mass::indefinite) {
    find_end(glimpse);
  }
  if (side_ != 0) origin_ = pole_;
  journal_.note(fmt::format("factored K - s M at s = {:.6g}", pole_));
}

bool ShiftInvert::try_pole(double pole, Sign sign) {
  has_pole_factors_ = factors_.factor(pole, sign);
  if (!has_pole_factors_) return false;
  pole_ = pole;
  sign_ = sign;
  const Count negative = factors_.negative_eigenvalues();
  below_pole_ = pencil_.mass() == Mass::indefinite && pole < 0 ? -negative : negative;
  return true;
}

void ShiftInvert::require_definite_stiffness() {
  if (!pencil_.may_be_semidefinite() || !try_pole(0, Sign::positive))
    refuse_pair("M is indefinite, and K has no Cholesky factor");
}

void ShiftInvert::find_end(std::optional<Glimpse> glimpse) {
  const Sign sign = side_ > 0 ? Sign::positive : Sign::negative;
  const double scale = pencil_.scale();
  if (glimpse) {
    const double doubt = std::max(glimpse->doubt, clearances[1] * (scale + std::fabs(glimpse->value)));
    for (const double times : {1, 30}) {
      if (try_pole(glimpse->value - side_ * times * doubt, sign)) return;
    }
  } else if (side_ > 0 && pencil_.may_be_semidefinite()) {
    for (const double clearance : clearances) {
      if (try_pole(-clearance * scale, sign)) return;
    }
  }
  for (const double bound : bounds) {
    if (!try_pole(-side_ * bound * std::max(pencil_.survey().largest_ratio.value, scale), sign)) continue;
    // K is not definite, so M may be indefinite behind a positive diagonal, with more eigenvalues beyond.
    const bool is_sure = pencil_.has_diagonal_mass() || side_ < 0;
    if (!is_sure) has_pole_factors_ = false;
    if (is_sure || factors_.factor_mass()) return;
    break;
  }
  refuse_pair("K has a negative or zero eigenvalue, and M is singular or indefinite");
}

void ShiftInvert::find_near(double shift) {
  const double scale = std::max(pencil_.scale(), std::fabs(shift));
  if (pencil_.mass() == Mass::indefinite && shift == 0) return;
  // The usual shift of zero meets a free body's singular K, and Cholesky's factors are the quickest.
  const bool may_be_under_all = shift <= 0 && side_ >= 0 && pencil_.may_be_semidefinite();
  if (may_be_under_all && try_pole(std::min(shift, -clearances[0] * scale), Sign::positive)) return;
  if (try_pole(shift, Sign::any)) return;
  for (const double clearance : clearances) {
    if (try_pole(shift + (side_ < 0 ? 1 : -1) * clearance * scale, Sign::any)) return;
  }
  throw InputError(
      "K - s M is singular for every s near the shift, so K and M have a null vector in common; hold the "
      "unknowns that have neither stiffness nor mass");
}

void ShiftInvert::prepare() {
  if (!has_pole_factors_ && !try_pole(pole_, sign_)) throw Error("factors that were made once have failed");
}

void ShiftInvert::apply(PanelSpan x, PanelSpan y) const {
  const Panels scratch(pencil_.device(), x.rows, 1);
  factors_.solve(pencil_.apply_mass(x, scratch), y);
}

InnerProduct ShiftInvert::inner_product() const {
  if (pencil_.mass() != Mass::indefinite) return mass_inner_product(pencil_);
  return {[this](PanelSpan x, PanelSpan scratch) {
            pencil_.apply_stiffness(x, scratch);
            return scratch;
          },
          pencil_.stiffness_sizes().diagonal.data()};
}

double ShiftInvert::distance(double eigenvalue) const {
  const double own = side_ == 0 ? std::fabs(eigenvalue - origin_) : side_ * (eigenvalue - origin_);
  const double most =
      infinite_ratio * std::max({pencil_.survey().largest_ratio.value, pencil_.scale(), std::fabs(origin_)});
  return own >= 0 && own < most ? own : HUGE_VAL;
}

double ShiftInvert::rank(double value) const {
  constexpr double unwanted = 1e200;
  const double own = distance(eigenvalue(value));
  return std::isinf(own) ? unwanted * (2 - side_ * value / (std::fabs(value) + 1 / pencil_.scale())) : own;
}

// After one more product, the residual is M times that of the operator, over the square of its value. A value
// that is small beside the pencil's scale has a floor under its divisor, but still deserves its digits.
double ShiftInvert::residual(RitzValue ritz) const {
  const double reach = 1 / std::fabs(ritz.value);
  const double size = std::fabs(eigenvalue(ritz.value));
  return ritz.error * reach * reach / std::max(size, std::min(reach, 1e-6 * pencil_.scale()));
}

// Cholesky's factors are stable however near the pole is to an eigenvalue. Pivoted ones need refinement,
// which then fails.
bool ShiftInvert::step_aside(double largest, double next) {
  const double size = std::max(std::fabs(pole_), 1e-6 * pencil_.scale());
  const bool is_on_it = std::fabs(largest) * size > on_an_eigenvalue;
  const bool is_too_near = is_on_it || std::fabs(largest) > too_near * next;
  if (sign_ != Sign::any || steps_aside_ >= 2 || !is_too_near) return false;
  ++steps_aside_;
  if (side_ != 0 && !below_origin_) below_origin_ = below_pole_;
  // The other values may be lost in rounding.
  const double step = is_on_it ? first_step_aside * size : aside_share / next;
  if (try_pole(pole_ - std::copysign(step, largest), Sign::any))
    journal_.note(fmt::format("moved the shift off an eigenvalue, to {:.9g}", pole_));
  return true;
}

// Whether it has factors there, and has passed no eigenvalue but those that are found.
bool ShiftInvert::try_move(double pole, int found) {
  if (sign_ != Sign::any && found == 0) {
    if (!try_pole(pole, sign_)) return false;
    if (side_ != 0) origin_ = pole_;
    return true;
  }
  const std::tuple before = {pole_, sign_, below_pole_};
  const Count at_origin = below_origin_.value_or(below_pole_);
  below_origin_ = at_origin;
  has_enough_ = has_enough_ || (sign_ != Sign::any && pencil_.mass() != Mass::indefinite);
  if (try_pole(pole, Sign::any) && side_ * (below_pole_ - at_origin) <= found) return true;
  std::tie(pole_, sign_, below_pole_) = before;
  has_pole_factors_ = false;
  return false;
}

// Values that lie close together, far from the pole, converge slowly. Where they all lie on one side, the
// pole can move up to them, and the factors show whether it has gone too far.
Transformation::Verdict ShiftInvert::review(std::span<const RitzValue> pairs, int wanted, int found) {
  const bool is_at_an_end = sign_ != Sign::any && found == 0 && pencil_.mass() != Mass::indefinite;
  if ((side_ == 0 && !is_at_an_end) || failed_moves_ >= most_failed_moves) return Verdict::go_on;
  const double towards = side_ != 0 ? side_ : sign_ == Sign::positive ? 1 : -1;
  const double first = towards * pairs.front().value;
  const double last = towards * pairs[wanted + panel_width - 1].value;
  if (!(first > 0)) return Verdict::go_on;
  // With an indefinite M, the values of the other sign slow it as much.
  const bool is_outweighed = -towards * pairs.back().value > distant_pole * first;
  const double reach = 1 / first;
  const double spread = last > 0 ? 1 / last - reach : reach;
  if (reach < distant_pole * spread && !is_outweighed) return Verdict::go_on;

  const double least_reach = 1 / (first + pairs.front().error);
  double margin = std::max({std::min(spread, reach) / 2, 2 * (reach - least_reach),
                            clearances[0] * std::max(pencil_.scale(), std::fabs(pole_))});
  while (margin < 0.8 * reach && failed_moves_ < most_failed_moves) {
    if (try_move(pole_ + towards * (reach - margin), found)) {
      journal_.note(fmt::format("moved the shift nearer, to {:.9g}", pole_));
      return Verdict::start_anew;
    }
    ++failed_moves_;
    margin *= 4;
  }
  return Verdict::go_on;
}

std::optional<Count> ShiftInvert::count_below(double shift) {
  if (shift == origin_ && below_origin_) return below_origin_;
  const bool is_beyond_pole =
      sign_ == Sign::positive ? shift <= pole_ : sign_ == Sign::negative && shift >= pole_;
  if (shift == pole_ || (is_beyond_pole && pencil_.mass() != Mass::indefinite)) return below_pole_;
  has_pole_factors_ = false;
  try {
    if (!factors_.factor(shift, Sign::any)) return std::nullopt;
  } catch (const OutOfMemory&) {
    return std::nullopt;
  }
  const Count negative = factors_.negative_eigenvalues();
  factors_.release();
  return pencil_.mass() == Mass::indefinite && shift < 0 ? -negative : negative;
}

std::optional<Count> ShiftInvert::count_within(double distance) {
  if (distance <= 0) return 0;
  const std::optional<Count> high = count_below(origin_ + (side_ >= 0 ? distance : 0));
  const std::optional<Count> low = high ? count_below(origin_ - (side_ <= 0 ? distance : 0)) : std::nullopt;
  if (!high || !low) return std::nullopt;
  journal_.note(fmt::format("the inertia shows {} eigenvalues within {:.6g} of {:.6g}",
                            (*high - *low) / (pencil_.is_complex() ? 2 : 1), distance, origin_));
  return *high - *low;
}

void ShiftInvert::require(int count) {
  const bool may_lack = pencil_.mass() == Mass::indefinite || (side_ != 0 && sign_ == Sign::any);
  if (!may_lack || std::exchange(has_enough_, true)) return;
  const double far = std::max({pencil_.survey().largest_ratio.value, pencil_.scale(), std::fabs(origin_)});
  const std::optional<Count> all = count_within(std::sqrt(infinite_ratio) * far);
  if (all && *all < count) refuse_too_few(pencil_, *all, count);
}

}  // namespace headrace::spectral
