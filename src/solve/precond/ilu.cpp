// Incomplete factors of each part's own block.
#include "solve/precond/catalog.hpp"
#include "solve/precond/incomplete_factors.hpp"
#include "solve/precond/listed.hpp"
#include "solve/precond/users_matrix.hpp"
#include "sparse/multivector.hpp"

namespace headrace {
namespace {

IncompleteFactors factor_incompletely(const Site& site, int block) {
  const MatrixPart& matrix = *site.system.entries;
  Device& device = matrix.device();
  const UsersMatrix own(matrix);
  const double sign = site.kind != MatrixKind::definite ? 0 : matrix.diagonal.positive ? 1 : -1;
  if (block == 1) return {device, own.csr, own.solver_rows.data(), sign};
  return {device, gather_blocks(device, own.csr, block, matrix.rows / block), own.solver_rows.data(), sign};
}

class IncompleteInverse final : public ApproximateInverse {
 public:
  explicit IncompleteInverse(const Site& site)
      : ApproximateInverse(site.system),
        block_(site.nodes.block(*system_.entries)),
        factors_(factor_incompletely(site, block_)),
        sign_(sign_of({"ilu"}, system_)) {}

  void apply(const Product& product) const override {
    factors_.solve(product.x, product.y, product.width, sign_, 0);
    add_dots(system_.device, system_.rows, product);
  }
  std::size_t bytes() const override { return factors_.bytes() + 4 * system_.rows * sizeof(double); }
  std::string detail() const override {
    const Count unknowns = system_.names.shown(block_);
    return unknowns > 1 ? std::to_string(unknowns) + " unknowns a node" : "";
  }

 private:
  int block_;
  IncompleteFactors factors_;
  double sign_;
};

}  // namespace

class IncompleteLu final : public Factory {
  static constexpr double typical_iterations = 60;
  static constexpr double scalar_price = 10;

  Traits traits() const override { return {}; }
  std::unique_ptr<ApproximateInverse> make(const Site& site, const Plan& /*plan*/) const override {
    return std::make_unique<IncompleteInverse>(site);
  }
  std::optional<Cost> cost(const Features& features, const Plan& /*plan*/,
                           double /*most_seconds*/) const override {
    return Cost{features.forecast.multigrid_setup(), features.forecast.multigrid_iteration(),
                typical_iterations};
  }
  // It has no coarse level, and beats multigrid only where a flow couples each node's unknowns.
  double doubt(const Features& features) const override {
    return features.node_unknowns > 1 ? 1 : scalar_price;
  }
};

template const Factory& factory_for<IncompleteLu>();

}  // namespace headrace
