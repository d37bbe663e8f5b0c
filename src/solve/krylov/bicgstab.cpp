// BiCGStab (van der Vorst), preconditioned on the right. An iteration has two products.
#include "solve/krylov/stepwise.hpp"

namespace headrace {
namespace {

template <class Scalar>
struct BicgstabScalars {
  Scalar rho = 0;
  Scalar alpha = 0;
  Scalar omega = 0;
  Scalar beta = 0;
  Scalar beta_omega = 0;

  HEADRACE_HD void take_rho(RunLog& /*log*/, ColumnSums sums) { rho = sums.inner<Scalar>(); }

  // A breakdown here belongs to this shadow residual, so the run ends and the next starts with another.
  HEADRACE_HD void find_alpha(RunLog& log, ColumnSums sums) {
    alpha = rho / sums.inner<Scalar>();
    if (!is_finite_number(alpha)) log.stop = KrylovStop::reached;
  }

  HEADRACE_HD void find_omega(RunLog& /*log*/, ColumnSums sums) {
    const double square = sums.squares().scaled;
    omega = square > 0 ? conjugate(sums.inner<Scalar>()) / square : 0;
  }

  HEADRACE_HD void find_beta(RunLog& log, ColumnSums sums) {
    log.end_iteration(sums.squares());
    beta_omega = sums.inner<Scalar>() / rho * alpha;
    beta = beta_omega / omega;
    rho = sums.inner<Scalar>();
    if (log.is_running() && (rho == 0 || !is_finite_number(beta))) log.stop = KrylovStop::reached;
  }
};

template <class Scalar>
class Bicgstab final : public Stepwise<BicgstabScalars<Scalar>, Scalar> {
  using Scalars = BicgstabScalars<Scalar>;
  using Base = Stepwise<Scalars, Scalar>;
  using Base::r_, Base::s_, Base::steps_, Base::sums, Base::x_;

 public:
  Bicgstab(const System& system, int width) : Base(system, width) {}

 private:
  void queue_start() override {
    steps_.combine(shadow_.data(), {{r_.data()}});
    steps_.combine(p_.data(), {{r_.data()}}, sums(), r_.data());
    this->template advance<&Scalars::take_rho>();
  }

  void queue_iteration() override {
    double* const r = r_.data();
    double* const p = p_.data();
    steps_.precondition(p, y_.data());
    steps_.multiply(y_.data(), v_.data());
    steps_.measure(v_.data(), sums(), shadow_.data());
    this->template advance<&Scalars::find_alpha>();
    steps_.combine(r, {{r}, {v_.data(), &s_->alpha, -1}});

    steps_.precondition(r, z_.data());
    steps_.multiply(z_.data(), t_.data());
    steps_.measure(t_.data(), sums(), r);
    this->template advance<&Scalars::find_omega>();
    steps_.combine(x_.data(), {{x_.data()}, {y_.data(), &s_->alpha}, {z_.data(), &s_->omega}});
    steps_.combine(r, {{r}, {t_.data(), &s_->omega, -1}}, sums(), shadow_.data());

    this->template advance<&Scalars::find_beta>();
    steps_.combine(p, {{r}, {p, &s_->beta}, {v_.data(), &s_->beta_omega, -1}});
  }

  Multivector shadow_ = this->new_vector();
  Multivector p_ = this->new_vector();
  Multivector y_ = this->new_vector();
  Multivector v_ = this->new_vector();
  Multivector z_ = this->new_vector();
  Multivector t_ = this->new_vector();
};

}  // namespace

std::unique_ptr<Krylov> make_bicgstab(const System& system, int width) {
  return make_real_or_complex<Bicgstab>(system, width);
}

}  // namespace headrace
