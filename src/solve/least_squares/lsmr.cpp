#include "solve/least_squares/lsmr.hpp"

#include <cmath>

#include "runtime/parallel.hpp"
#include "runtime/stream_columns.hpp"

namespace headrace::fit {
namespace {

// Of |B| |r|. Past this gradient, rounding would lead into the null space.
constexpr double gradient_floor = 1e-15;
// Times its floor, a residual that is more than rounding.
constexpr double clear_of_floor = 30;

HEADRACE_HD inline double inverse_or_zero(double value) { return value > 0 ? 1 / value : 0; }

// y = x - y alpha / beta for u, and y = x / beta - y beta / alpha for q, with the sum of its squares.
struct NextVector {
  static constexpr int sums = 1;
  const LsmrState* states;
  // Null for u.
  const double* squared_betas;
  const double* x;
  double* y;
  double of_x;
  double of_y;

  HEADRACE_HD bool begin(int column) {
    const LsmrState& state = states[column];
    const double beta = squared_betas != nullptr ? std::sqrt(squared_betas[column]) : state.beta;
    of_x = squared_betas != nullptr ? inverse_or_zero(beta) : 1;
    of_y =
        squared_betas != nullptr ? beta * inverse_or_zero(state.alpha) : state.alpha * inverse_or_zero(beta);
    return state.is_stopped == 0;
  }
  HEADRACE_HD void operator()(Count /*row*/, Count at, double* sum) const {
    const double value = y[at] = of_x * x[at] - of_y * y[at];
    *sum += value * value;
  }
};

struct Update {
  static constexpr int sums = 0;
  const LsmrState* states;
  const double* scaled_v;
  double* v;
  double* h;
  double* h_bar;
  double* y;
  double of_v, of_old_direction, step, of_old_basis;

  HEADRACE_HD bool begin(int column) {
    const LsmrState& state = states[column];
    of_v = inverse_or_zero(state.alpha);
    of_old_direction = state.of_old_direction;
    step = state.step;
    of_old_basis = state.of_old_basis;
    return state.is_stopped == 0 || step != 0;
  }
  HEADRACE_HD void operator()(Count /*row*/, Count at, double* /*sums*/) const {
    h_bar[at] = h[at] - of_old_direction * h_bar[at];
    y[at] += step * h_bar[at];
    v[at] = of_v * scaled_v[at];
    h[at] = v[at] - of_old_basis * h[at];
  }
};

struct Rotate {
  LsmrState* states;
  const double* squared_betas;
  const double* squared_alphas;
  double least_gradient;
  bool is_first;

  HEADRACE_HD void operator()(Count column) const {
    LsmrState& s = states[column];
    s.step = 0;
    if (s.is_stopped != 0) return;
    s.beta = std::sqrt(squared_betas[column]);
    s.alpha = std::sqrt(larger(squared_alphas[column], 0.0));
    if (is_first) {
      s.alpha_bar = s.alpha;
      s.zeta_bar = s.first_gradient = s.alpha * s.beta;
      s.residual = s.beta;
    } else {
      const double rho = std::hypot(s.alpha_bar, s.beta);
      const double theta = s.beta / rho * s.alpha;
      const double rho_bar = std::hypot(s.c_bar * rho, theta);
      s.of_old_direction = s.s_bar * rho * (rho / s.rho) / s.rho_bar;
      s.of_old_basis = theta / rho;
      s.alpha_bar *= s.alpha / rho;
      s.c_bar *= rho / rho_bar;
      s.s_bar = theta / rho_bar;
      s.step = s.c_bar * s.zeta_bar / (rho * rho_bar);
      s.zeta_bar *= -s.s_bar;
      // That of LSQR, which is a little lower.
      s.residual *= s.beta / rho;
      s.rho = rho;
      s.rho_bar = rho_bar;
    }
    s.gradient = std::fabs(s.zeta_bar);
    if (s.residual > clear_of_floor * s.residual_floor && s.gradient > 0)
      s.least_ratio = smaller(s.least_ratio, s.gradient / s.residual);
    const bool goes_on = s.residual > s.residual_floor && s.gradient > least_gradient * s.residual;
    s.is_stopped = goes_on ? 0 : 1;
  }
};

}  // namespace

Lsmr::Lsmr(const Problem& problem, const NormalInverse* inverse, Block r, const Block& y,
           const Figures& residual_floors)
    : problem_(problem),
      inverse_(inverse),
      y_(y),
      u_(std::move(r)),
      product_(problem.device(), {u_.rows(), y.width()}),
      gradient_(problem.device(), {y.rows(), y.width()}),
      q_(gradient_.copy()),
      preconditioned_(inverse != nullptr ? std::optional(q_.copy()) : std::nullopt),
      v_(q_.copy()),
      h_(q_.copy()),
      h_bar_(q_.copy()),
      sums_(Buffer<double>::zeros(problem.device(), 2 * Count{y.width()})) {
  std::vector<LsmrState> first(y.width());
  for (int c = 0; c < y.width(); ++c) {
    first[c].least_ratio = inverse != nullptr ? 1 : problem.norm();
    first[c].residual_floor = residual_floors[c];
    first[c].rho = first[c].rho_bar = first[c].c_bar = 1;
  }
  states_ = buffer_of(problem.device(), first);
  add_dots(problem.device(), u_.rows(),
           {.x = u_.data(), .y = u_.data(), .dot = sums_.data(), .width = y.width()});
  take_gradient(true);
}

void Lsmr::take_gradient(bool is_first) {
  Device& device = problem_.device();
  const Extent extent = {y_.rows(), y_.width()};
  double* squared_betas = sums_.data();
  double* squared_alphas = squared_betas + extent.width;
  problem_.multiply_transposed(u_, gradient_);
  stream_columns(device, extent, NextVector{states_.data(), squared_betas, gradient_.data(), q_.data()},
                 squared_alphas);
  const Block& scaled_v = preconditioned_ ? *preconditioned_ : q_;
  if (inverse_ != nullptr) {
    inverse_->apply(q_, scaled_v);
    add_dots(device, extent.rows,
             {.x = q_.data(), .y = scaled_v.data(), .dot = squared_alphas, .width = extent.width});
  }
  const double least_gradient = gradient_floor * (inverse_ != nullptr ? 1 : problem_.norm());
  for_each(device, extent.width,
           Rotate{states_.data(), squared_betas, squared_alphas, least_gradient, is_first});
  stream_columns(device, extent,
                 Update{states_.data(), scaled_v.data(), v_.data(), h_.data(), h_bar_.data(), y_.data()});
}

void Lsmr::advance(int iterations) {
  for (int iteration = 0; iteration < iterations; ++iteration) {
    problem_.multiply(v_, product_);
    stream_columns(problem_.device(), {u_.rows(), u_.width()},
                   NextVector{states_.data(), nullptr, product_.data(), u_.data()}, sums_.data());
    take_gradient(false);
  }
}

}  // namespace headrace::fit
