// Conjugate orthogonal conjugate gradients (van der Vorst and Melissen), for a matrix and a preconditioner
// that equal their plain transposes. It is CG with no conjugation in its products, and has one product with A
// an iteration where BiCGStab has two.
#include "solve/krylov/stepwise.hpp"

namespace headrace {
namespace {

template <class Scalar>
struct CocgScalars {
  Scalar rho = 0;
  Scalar alpha = 0;
  Scalar beta = 0;

  HEADRACE_HD void take_rho(RunLog& /*log*/, ColumnSums sums) { rho = sums.inner<Scalar>(); }

  // These products can vanish though their vectors do not, and would again after a fresh start.
  HEADRACE_HD void find_alpha(RunLog& log, ColumnSums sums) {
    alpha = rho / sums.inner<Scalar>();
    if (!is_finite_number(alpha) || alpha == 0) log.stop = KrylovStop::stalled;
  }

  HEADRACE_HD void find_beta(RunLog& log, ColumnSums sums) {
    log.end_iteration(sums.squares(1));
    beta = sums.inner<Scalar>() / rho;
    rho = sums.inner<Scalar>();
  }
};

template <class Scalar>
class Cocg final : public Stepwise<CocgScalars<Scalar>, Scalar> {
  using Scalars = CocgScalars<Scalar>;
  using Base = Stepwise<Scalars, Scalar>;
  using Base::r_, Base::s_, Base::steps_, Base::sums, Base::x_;

 public:
  Cocg(const System& system, int width) : Base(system, width, 2) {}

 private:
  void queue_start() override {
    steps_.precondition(r_.data(), p_.data());
    steps_.bilinear_form(r_.data(), p_.data(), sums());
    this->template advance<&Scalars::take_rho>();
  }

  void queue_iteration() override {
    double* const r = r_.data();
    double* const p = p_.data();
    double* const q = q_.data();
    steps_.multiply(p, q);
    steps_.bilinear_form(p, q, sums());
    this->template advance<&Scalars::find_alpha>();
    steps_.combine(x_.data(), {{x_.data()}, {p, &s_->alpha}});
    steps_.combine(r, {{r}, {q, &s_->alpha, -1}}, sums(1));
    steps_.precondition(r, q);
    steps_.bilinear_form(r, q, sums());
    this->template advance<&Scalars::find_beta>();
    steps_.combine(p, {{q}, {p, &s_->beta}});
  }

  Multivector p_ = this->new_vector();
  Multivector q_ = this->new_vector();
};

}  // namespace

std::unique_ptr<Krylov> make_cocg(const System& system, int width) {
  return make_real_or_complex<Cocg>(system, width);
}

}  // namespace headrace
