// Multigrid as the planner and the catalog see it.
#include <fmt/format.h>

#include "solve/amg/multigrid.hpp"
#include "solve/amg/recipe.hpp"
#include "solve/precond/listed.hpp"
#include "solve/refusals.hpp"

namespace headrace {

class AlgebraicMultigrid final : public Factory {
  static constexpr double typical_iterations = 25;
  // Its price, in solves of a mesh, where the matrix does not look like one.
  static constexpr double doubtful_price = 5;

  Traits traits() const override { return {.is_multilevel = true}; }

  std::unique_ptr<ApproximateInverse> make(const Site& site, const Plan& plan) const override {
    return std::make_unique<amg::Multigrid>(site.system, site.nodes, is_self_adjoint(site.kind),
                                            amg::recipe_of(plan));
  }

  std::string objection(const Features& features) const override {
    const DiagonalSurvey& diagonal = features.diagonal;
    if (diagonal.zero) return zero_diagonal(diagonal) + "; the preconditioner amg needs them all";
    if (!diagonal.imaginary) return "";
    return fmt::format(
        "the diagonal entry of row {} (counted from 1) is nearly imaginary; the preconditioner amg goes by "
        "their real parts",
        diagonal.imaginary.position + 1);
  }

  std::optional<Cost> cost(const Features& features, const Plan& /*plan*/,
                           double /*most_seconds*/) const override {
    return Cost{features.forecast.multigrid_setup(), features.forecast.multigrid_iteration(),
                typical_iterations};
  }

  double doubt(const Features& features) const override {
    return features.profile() == Profile::mesh ? 1 : doubtful_price;
  }
};

template const Factory& factory_for<AlgebraicMultigrid>();

}  // namespace headrace
