#include "solve/scaled_problem.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "runtime/parallel.hpp"
#include "solve/refusals.hpp"
#include "sparse/reorder.hpp"

namespace headrace {
namespace {

// Binary exponents, which cannot overflow where b / D would.
struct RightSideSurvey {
  FirstSeen not_finite;
  FirstSeen nonzero;
  Largest<int> plain_exponent;
  Largest<int> scaled_exponent;

  HEADRACE_HD void operator+=(const RightSideSurvey& other) {
    not_finite += other.not_finite;
    nonzero += other.nonzero;
    plain_exponent += other.plain_exponent;
    scaled_exponent += other.scaled_exponent;
  }
};

struct NormTotals {
  ResidualNorms squares;
  // Keeps a residual whose squares all vanish from passing for zero.
  ResidualNorms largest;

  HEADRACE_HD void add(double r, double row_scale, NormWeights weights) {
    const double plain = std::fabs(r) * weights.plain;
    const double scaled = std::fabs(r) / row_scale * weights.scaled;
    *this += {{plain * plain, scaled * scaled}, {plain, scaled}};
  }

  HEADRACE_HD void operator+=(const NormTotals& other) {
    squares = {squares.plain + other.squares.plain, squares.scaled + other.squares.scaled};
    largest = {larger(largest.plain, other.largest.plain), larger(largest.scaled, other.largest.scaled)};
  }

  // `larger` keeps a NaN in its first argument.
  ResidualNorms norms() const {
    return {larger(std::sqrt(squares.plain), largest.plain),
            larger(std::sqrt(squares.scaled), largest.scaled)};
  }
};

struct ResidualTotals {
  NormTotals residual;
  NormTotals rounding;

  HEADRACE_HD void operator+=(const ResidualTotals& other) {
    residual += other.residual;
    rounding += other.rounding;
  }
};

// One whose inverse is also a normal number.
double power_of_two(int exponent) { return std::ldexp(1.0, std::clamp(exponent, -1022, 1022)); }

// ilogb, which on the CPU is a call into the maths library.
HEADRACE_HD int exponent_of_nonzero(double value) {
  const int biased = static_cast<int>(bits_of(value) >> 52 & 0x7FF);
  return biased == 0 || biased == 0x7FF ? ilogb(value) : biased - 1023;
}

RightSideSurvey copy_and_survey(const System& system, const double* user_b, double* b) {
  const Index* user_rows = system.user_rows;
  const double* row_scales = system.row_scales;
  auto survey =
      reduce<RightSideSurvey>(system.device, system.rows, [=] HEADRACE_HD(Count i, RightSideSurvey & total) {
        const double value = b[i] = user_b[user_row(user_rows, i)];
        if (!std::isfinite(value)) {
          total.not_finite.add(user_row(user_rows, i));
        } else if (value != 0) {
          total.nonzero.add(i);
          const int exponent = exponent_of_nonzero(value);
          total.plain_exponent.add(exponent);
          total.scaled_exponent.add(exponent - exponent_of_nonzero(row_scales[i]));
        }
      });
  survey.not_finite = system.names(survey.not_finite);
  return system.communicator.merge(survey);
}

// Of the vector times `scale`, which goes to `scaled` where that is given.
ResidualNorms measure(const System& system, const double* vector, double scale, NormWeights weights,
                      double* scaled = nullptr) {
  const double* row_scales = system.row_scales;
  const auto add_row = [=] HEADRACE_HD(Count i, NormTotals & total) {
    const double value = vector[i] * scale;
    if (scaled != nullptr) scaled[i] = value;
    total.add(value, row_scales[i], weights);
  };
  return system.communicator.merge(reduce<NormTotals>(system.device, system.rows, add_row)).norms();
}

}  // namespace

ScaledProblem::ScaledProblem(const System& system, const double* b)
    : system_(system), b_(system.device, system.rows), has_row_norms_(system.has_row_norms) {
  const RightSideSurvey survey = copy_and_survey(system, b, b_.data());
  if (survey.not_finite) refuse_not_finite("b", survey.not_finite.position);
  if (!survey.nonzero) return;
  strains_range_ = std::abs(survey.scaled_exponent.value) > 1010;
  scale_ = power_of_two(-(survey.plain_exponent.value + survey.scaled_exponent.value) / 2);
  weights_ = {power_of_two(-survey.plain_exponent.value - std::ilogb(scale_)),
              power_of_two(-survey.scaled_exponent.value - std::ilogb(scale_))};
  b_norms_ = measure(system, b_.data(), scale_, weights_, b_.data());
}

void ScaledProblem::follow_row_scales() {
  if (std::exchange(has_row_norms_, system_.has_row_norms) == system_.has_row_norms || is_zero()) return;
  System unordered = system_;
  unordered.user_rows = nullptr;
  const RightSideSurvey survey = copy_and_survey(unordered, b_.data(), b_.data());
  if (!survey.nonzero) return;
  weights_.scaled = power_of_two(-survey.scaled_exponent.value);
  b_norms_.scaled = measure(system_, b_.data(), 1, weights_).scaled;
}

ResidualNorms ScaledProblem::norms_of(const double* vector) const {
  return measure(system_, vector, scale_, weights_);
}

double ScaledProblem::weighted(double user_norm) const {
  return std::ldexp(user_norm, std::ilogb(scale_) + std::ilogb(weights_.plain));
}

void ScaledProblem::import_guess(const double* user_x, double* x) const {
  const Index* user_rows = system_.user_rows;
  const double scale = scale_;
  const auto import_row = [=] HEADRACE_HD(Count i, FirstSeen & not_finite) {
    const double value = user_x[user_row(user_rows, i)];
    if (!std::isfinite(value)) not_finite.add(user_row(user_rows, i));
    x[i] = value * scale;
  };
  const FirstSeen not_finite =
      system_.communicator.merge(system_.names(reduce<FirstSeen>(system_.device, system_.rows, import_row)));
  if (not_finite) refuse_not_finite("the guess", not_finite.position);
}

void ScaledProblem::export_solution(const double* x, double* user_x) const {
  const Index* user_rows = system_.user_rows;
  const double unscale = 1 / scale_;
  for_each(system_.device, system_.rows,
           [=] HEADRACE_HD(Count i) { user_x[user_row(user_rows, i)] = x[i] * unscale; });
}

void ScaledProblem::add_base(const double* base, double* x) const {
  const double scale = scale_;
  const double unscale = 1 / scale_;
  for_each(system_.device, system_.rows,
           [=] HEADRACE_HD(Count i) { x[i] = (x[i] + base[i]) * unscale * scale; });
}

bool ScaledProblem::round_to_single(double* x, bool may_underflow) const {
  const double scale = scale_;
  const double unscale = 1 / scale_;
  const auto round_row = [=] HEADRACE_HD(Count i, Largest<double> & most) {
    const double value = x[i] * unscale;
    most.add(std::fabs(value));
    x[i] = static_cast<float>(larger<double>(-FLT_MAX, smaller<double>(FLT_MAX, value))) * scale;
  };
  const double most =
      system_.communicator.merge(reduce<Largest<double>>(system_.device, system_.rows, round_row)).value;
  if (most <= 0 || ((may_underflow || most >= FLT_MIN) && most <= FLT_MAX)) return true;
  system_.device.fill_bytes(x, 0, b_.bytes());
  return false;
}

TrueResidual ScaledProblem::residual(const double* x, double* r) const {
  system_.matrix.apply({x, r});
  return residual_from_product(x, r);
}

TrueResidual ScaledProblem::residual_from_product(const double* x, double* r) const {
  const double* b = b_.data();
  const double* row_scales = system_.row_scales;
  const NormWeights weights = weights_;
  // 2 D |x| stands in for |A| |x|.
  const double product_rounding = system_.has_diagonal() ? 2 * unit_roundoff : 0;
  const auto add_row = [=] HEADRACE_HD(Count i, ResidualTotals & total) {
    // An x that no row reads must be finite too.
    r[i] = std::isfinite(x[i]) ? b[i] - r[i] : x[i];
    total.residual.add(r[i], row_scales[i], weights);
    if (r[i] == 0) return;
    const double rounding =
        product_rounding * std::fabs(x[i]) * row_scales[i] + unit_roundoff * std::fabs(b[i]);
    total.rounding.add(rounding, row_scales[i], weights);
  };
  const auto totals =
      system_.communicator.merge(reduce<ResidualTotals>(system_.device, system_.rows, add_row));
  const ResidualNorms norms = totals.residual.norms();
  const ResidualNorms rounding = totals.rounding.norms();
  return {
      norms, {std::hypot(norms.plain, rounding.plain), std::hypot(norms.scaled, rounding.scaled)}, rounding};
}

void ScaledProblem::copy_b(double* r) const { system_.device.copy(r, b_.data(), b_.bytes()); }

}  // namespace headrace
