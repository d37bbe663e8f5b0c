// MINRES (Paige and Saunders), for a symmetric matrix and a positive definite preconditioner. The Lanczos
// vectors v and z = M^-1 v stay unnormalised, with gamma^2 = v.z. The method's own estimate is of another
// norm, so the residual is carried along as well.
#include "solve/krylov/stepwise.hpp"

namespace headrace {
namespace {

struct MinresScalars {
  double gamma = 0;
  double previous_gamma = 1;
  double delta = 0;
  // The residual's norm under M^-1, with a sign.
  double eta = 0;
  // The last two rotations, the latest first.
  double cosines[2] = {1, 1};
  double sines[2] = {};
  // The factors of the terms of the next v, w, x and r.
  double v[3] = {};
  double w[3] = {};
  double x = 0;
  double r[2] = {};

  HEADRACE_HD void take_gamma(RunLog& log, ColumnSums sums) {
    const double dot = sums.at(0);
    *this = {};
    eta = gamma = std::sqrt(dot);
    if (!(dot > 0)) log.stop = KrylovStop::indefinite;
  }

  HEADRACE_HD void find_lanczos_factors(RunLog& /*log*/, ColumnSums sums) {
    delta = sums.at(0) / gamma / gamma;
    v[0] = 1 / gamma;
    v[1] = -delta / gamma;
    v[2] = -gamma / previous_gamma;
  }

  HEADRACE_HD void rotate(RunLog& log, ColumnSums sums) {
    const double dot = sums.at(0);
    const double next_gamma = std::sqrt(dot);
    const double unrotated = cosines[0] * delta - cosines[1] * sines[0] * gamma;
    const double pivot = std::hypot(unrotated, next_gamma);
    if (!(pivot > 0)) log.stop = dot < 0 ? KrylovStop::indefinite : KrylovStop::stalled;
    w[0] = 1 / gamma / pivot;
    w[1] = -(sines[0] * delta + cosines[1] * cosines[0] * gamma) / pivot;
    w[2] = -sines[1] * gamma / pivot;
    cosines[1] = cosines[0];
    sines[1] = sines[0];
    cosines[0] = unrotated / pivot;
    sines[0] = next_gamma / pivot;
    x = cosines[0] * eta;
    r[0] = sines[0] * sines[0];
    r[1] = -x / pivot;
    eta *= -sines[0];
    previous_gamma = gamma;
    gamma = next_gamma;
  }

  HEADRACE_HD void test(RunLog& log, ColumnSums sums) {
    log.end_iteration(sums.squares());
    if (log.is_running() && gamma == 0) log.stop = KrylovStop::reached;
  }
};

class Minres final : public Stepwise<MinresScalars> {
 public:
  Minres(const System& system, int width) : Stepwise(system, width) {}

 private:
  void queue_start() override {
    for (const Multivector* zero : {&old_v_, &w_, &old_w_}) zero->set_zero();
    steps_.combine(v_.data(), {{r_.data()}});
    steps_.precondition(v_.data(), z_.data(), sums());
    advance<&MinresScalars::take_gamma>();
  }

  void queue_iteration() override {
    steps_.multiply(z_.data(), spare_.data(), sums());
    advance<&MinresScalars::find_lanczos_factors>();
    steps_.combine(old_v_.data(),
                   {{spare_.data(), s_->v}, {v_.data(), s_->v + 1}, {old_v_.data(), s_->v + 2}});
    v_.swap(old_v_);
    steps_.precondition(v_.data(), spare_.data(), sums());

    advance<&MinresScalars::rotate>();
    steps_.combine(old_w_.data(), {{z_.data(), s_->w}, {w_.data(), s_->w + 1}, {old_w_.data(), s_->w + 2}});
    w_.swap(old_w_);
    z_.swap(spare_);
    steps_.combine(x_.data(), {{x_.data()}, {w_.data(), &s_->x}});
    steps_.combine(r_.data(), {{r_.data(), s_->r}, {v_.data(), s_->r + 1}}, sums());
    advance<&MinresScalars::test>();
  }

  Multivector v_ = new_vector();
  Multivector old_v_ = new_vector();
  Multivector z_ = new_vector();
  Multivector spare_ = new_vector();
  Multivector w_ = new_vector();
  Multivector old_w_ = new_vector();
};

}  // namespace

std::unique_ptr<Krylov> make_minres(const System& system, int width) {
  return std::make_unique<Minres>(system, width);
}

}  // namespace headrace
