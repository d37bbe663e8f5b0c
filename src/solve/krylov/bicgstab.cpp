// BiCGStab (van der Vorst), preconditioned on the right. An iteration has two products.
#include "solve/krylov/stepwise.hpp"

namespace headrace {
namespace {

struct BicgstabScalars {
  Course course;
  VectorSums sums;
  double rho = 0;
  double alpha = 0;
  double omega = 0;
  double beta = 0;
  double beta_omega = 0;

  HEADRACE_HD void take_rho() { rho = sums.inner; }

  // A breakdown here belongs to this shadow residual, so the run ends and the next starts with another.
  HEADRACE_HD void find_alpha() {
    alpha = rho / sums.inner;
    if (!std::isfinite(alpha)) course.stop = KrylovStop::reached;
  }

  HEADRACE_HD void find_omega() { omega = sums.squares.scaled > 0 ? sums.inner / sums.squares.scaled : 0; }

  HEADRACE_HD void find_beta() {
    course.end_iteration(sums.squares);
    beta_omega = sums.inner / rho * alpha;
    beta = beta_omega / omega;
    rho = sums.inner;
    if (course.is_running() && (rho == 0 || !std::isfinite(beta))) course.stop = KrylovStop::reached;
  }
};

class Bicgstab final : public Stepwise<BicgstabScalars> {
 public:
  Bicgstab(const System& system, NormWeights weights) : Stepwise(system, weights) {}

 private:
  void queue_start() override {
    steps_.combine(shadow_.data(), {{r_.data()}});
    steps_.combine(p_.data(), {{r_.data()}}, &s_->sums, r_.data());
    advance<&BicgstabScalars::take_rho>();
  }

  void queue_iteration() override {
    double* const r = r_.data();
    double* const p = p_.data();
    steps_.precondition(p, y_.data());
    steps_.multiply(y_.data(), v_.data());
    steps_.measure(v_.data(), &s_->sums, shadow_.data());
    advance<&BicgstabScalars::find_alpha>();
    steps_.combine(r, {{r}, {v_.data(), &s_->alpha, -1}});

    steps_.precondition(r, z_.data());
    steps_.multiply(z_.data(), t_.data());
    steps_.measure(t_.data(), &s_->sums, r);
    advance<&BicgstabScalars::find_omega>();
    steps_.combine(x_.data(), {{x_.data()}, {y_.data(), &s_->alpha}, {z_.data(), &s_->omega}});
    steps_.combine(r, {{r}, {t_.data(), &s_->omega, -1}}, &s_->sums, shadow_.data());

    advance<&BicgstabScalars::find_beta>();
    steps_.combine(p, {{r}, {p, &s_->beta}, {v_.data(), &s_->beta_omega, -1}});
  }

  Buffer<double> shadow_ = new_vector();
  Buffer<double> p_ = new_vector();
  Buffer<double> y_ = new_vector();
  Buffer<double> v_ = new_vector();
  Buffer<double> z_ = new_vector();
  Buffer<double> t_ = new_vector();
};

}  // namespace

std::unique_ptr<Krylov> make_bicgstab(const System& system, NormWeights weights) {
  return std::make_unique<Bicgstab>(system, weights);
}

}  // namespace headrace
