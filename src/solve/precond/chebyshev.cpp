// A fixed number of Chebyshev's iterations under another preconditioner. They take no reduction, so each
// iteration outside does several products for its sums.
#include "solve/check/error_size.hpp"
#include "solve/krylov/vector_steps.hpp"
#include "solve/precond/catalog.hpp"
#include "solve/precond/listed.hpp"
#include "sparse/multivector.hpp"

namespace headrace {
namespace {

// An odd count keeps it definite even where the largest eigenvalue is underestimated.
constexpr int usual_steps = 3;
// It damps the eigenvalues from this share of the largest on.
constexpr double least_damped_share = 0.05;
constexpr int power_iterations = 12;
constexpr double eigenvalue_margin = 1.1;

double largest_eigenvalue(const System& system, const ApproximateInverse& inner) {
  const Buffer<double> v = random_vector(system, nullptr);
  const Buffer<double> product(system.device, system.rows);
  const VectorSteps<double> steps(system);
  // In the range of the methods' own vectors.
  const double unit = 1 / std::sqrt(system.typical_scale);
  double growth = 1;
  for (int i = 0; i < power_iterations && growth > 0; ++i) {
    steps.combine(v.data(), {{v.data(), nullptr, unit / norm_of(system, v.data())}});
    steps.multiply(v.data(), product.data());
    inner.apply({product.data(), v.data()});
    growth = norm_of(system, v.data()) / unit;
  }
  return growth > 0 ? eigenvalue_margin * growth : 1;
}

class Polynomial final : public ApproximateInverse {
 public:
  Polynomial(const Site& site, const Plan& inner, int steps)
      : ApproximateInverse(site.system),
        inner_(build_preconditioner(site, inner)),
        steps_(steps),
        sign_(sign_of({"chebyshev"}, system_)),
        inner_sign_(sign_ * sign_of(inner, system_)),
        largest_(largest_eigenvalue(system_, *inner_)) {}

  void apply(const Product& product) const override {
    const Extent extent = {system_.rows, product.width};
    const Multivector r(system_.device, extent);
    const Multivector z(system_.device, extent);
    const Multivector d(system_.device, extent);
    const VectorSteps<double> steps(system_, product.width, product.skip);
    const double centre = largest_ * (1 + least_damped_share) / 2;
    const double radius = largest_ - centre;

    inner_->apply({product.x, z.data(), nullptr, product.skip, product.width});
    steps.combine(d.data(), {{z.data(), nullptr, inner_sign_ / centre}});
    steps.combine(product.y, {{d.data()}});
    double rho = radius / centre;
    for (int step = 1; step < steps_; ++step) {
      steps.multiply(product.y, r.data());
      steps.combine(r.data(), {{product.x}, {r.data(), nullptr, -sign_}});
      inner_->apply({r.data(), z.data(), nullptr, product.skip, product.width});
      const double last = std::exchange(rho, 1 / (2 * centre / radius - rho));
      steps.combine(d.data(),
                    {{d.data(), nullptr, rho * last}, {z.data(), nullptr, inner_sign_ * 2 * rho / radius}});
      steps.combine(product.y, {{product.y}, {d.data()}});
    }
    add_dots(system_.device, system_.rows, product);
  }

  std::size_t bytes() const override {
    constexpr int passes_per_step = 14;
    return (steps_ - 1) * system_.matrix.bytes() +
           steps_ * (inner_->bytes() + passes_per_step * system_.rows * sizeof(double));
  }
  std::string detail() const override { return std::to_string(steps_) + " steps"; }

 private:
  std::unique_ptr<ApproximateInverse> inner_;
  int steps_;
  double sign_;
  double inner_sign_;
  double largest_;
};

}  // namespace

class Chebyshev final : public Factory {
  Traits traits() const override { return {.needs_definite_matrix = true}; }
  std::unique_ptr<ApproximateInverse> make(const Site& site, const Plan& plan) const override {
    return std::make_unique<Polynomial>(site, plan.part_or(0, {"jacobi"}),
                                        plan.steps > 0 ? plan.steps : usual_steps);
  }
};

template const Factory& factory_for<Chebyshev>();

}  // namespace headrace
