#include "solve/amg/recipe.hpp"

#include "solve/amg/dense_inverse.hpp"
#include "solve/amg/l1_jacobi.hpp"
#include "solve/amg/nested.hpp"

namespace headrace::amg {
namespace {

// A level that keeps more of its nodes than this is not worth having.
constexpr double most_nodes_kept = 0.7;

std::optional<Prolongator> smoothed_aggregation(const Halo& halo, const LevelView& level, NearNull& near_null,
                                                bool is_finest) {
  Communicator& parts = halo.communicator();
  if (parts.any(halo.size() > max_nodes)) return std::nullopt;
  Aggregates aggregates = aggregate(halo, level, is_finest);
  const auto count = static_cast<double>(parts.merge<Count>(aggregates.numbers.own()));
  if (count == 0 || count > most_nodes_kept * static_cast<double>(parts.merge<Count>(level.a.nodes)))
    return std::nullopt;
  return smooth_aggregates(halo, level, std::move(aggregates), near_null, is_finest);
}

}  // namespace

Recipe recipe_of(const Plan& plan) {
  const Plan smoother = plan.part_or(0, {});
  const Plan solver = plan.part_or(1, {});
  return {
      .coarsener = smoothed_aggregation,
      .smoother =
          [=](const ExactLevel& level, const double* scales, const LevelFacts& own,
              const LevelFacts& finest) {
            return smoother.name.empty() ? make_l1_jacobi(level.is_symmetric, own, finest)
                                         : make_nested_smoother(smoother, level, scales);
          },
      .coarsest_solver = [=](const ExactLevel& level,
                             const LevelView& view) -> std::unique_ptr<CoarsestSolver> {
        if (!solver.name.empty()) return make_nested_solver(solver, level, view.diagonal);
        return std::make_unique<DenseInverse>(level.device(), view, level.masses.data());
      },
      .most_coarsest_rows = larger(DenseInverse::most_rows, solver.name.empty() ? 0 : plan.coarsest_rows)};
}

}  // namespace headrace::amg
