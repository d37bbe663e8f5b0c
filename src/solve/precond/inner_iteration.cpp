// A fixed number of a Krylov method's iterations as an operator. It is not linear, so only flexible GMRES
// can have it for a preconditioner.
#include "solve/krylov/krylov.hpp"
#include "solve/precond/catalog.hpp"
#include "solve/precond/listed.hpp"

namespace headrace {
namespace {

constexpr int usual_iterations = 4;

class FixedIterations final : public ApproximateInverse {
 public:
  FixedIterations(const Site& site, const Plan& plan)
      : ApproximateInverse(site.system),
        inner_(build_preconditioner(site, plan.part_or(0, {"jacobi"}))),
        method_(plan.method),
        iterations_(plan.steps > 0 ? plan.steps : usual_iterations) {}

  void apply(const Product& product) const override {
    System system = system_;
    system.preconditioner = inner_.get();
    system.batch = iterations_;
    // The methods keep r.z near 1.
    const double root = std::sqrt(system.typical_scale);
    const std::vector<Start> starts(product.width, Start{.weights = {1 / root, root}});
    const std::unique_ptr<Krylov> method = make_krylov(method_, system, product.width);
    const std::size_t bytes = system.rows * product.width * sizeof(double);
    system.device.copy(method->residual().data(), product.x, bytes);
    method->start(starts);
    for (int left = iterations_; left > 0;) left -= method->iterate(left);
    system.device.copy(product.y, method->solution().data(), bytes);
    add_dots(system.device, system.rows, product);
  }

  std::string detail() const override {
    return std::to_string(iterations_) + " iterations of " + std::string(to_string(method_));
  }

 private:
  std::unique_ptr<ApproximateInverse> inner_;
  Method method_;
  int iterations_;
};

}  // namespace

class InnerIteration final : public Factory {
  Traits traits() const override { return {.definiteness = Definiteness::never}; }
  std::unique_ptr<ApproximateInverse> make(const Site& site, const Plan& plan) const override {
    return std::make_unique<FixedIterations>(site, plan);
  }
};

template const Factory& factory_for<InnerIteration>();

}  // namespace headrace
