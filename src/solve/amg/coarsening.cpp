#include "solve/amg/coarsening.hpp"

#include "runtime/team.hpp"

namespace headrace::amg {
namespace {

// A part's terms of a coarse matrix may be this many times its fair share of the limit.
constexpr Count part_slack = 3;

// Fills the restriction's values, and returns the next level's masses.
Buffer<double> weigh_restriction(Device& device, const double* diagonal, const double* masses, double scale,
                                 const Prolongator& prolongator, Buffer<float>& restriction) {
  const ProlongatorView p = prolongator.view();
  Buffer<double> coarse_masses(device, Count{prolongator.coarse_nodes} * p.coarse_block);
  restriction = {device, prolongator.slots.size() * p.coarse_block * p.fine_block};
  double* to_mass = coarse_masses.data();
  float* values = restriction.data();
  for_each_team(device, {coarse_masses.size(), prolongator.slots.size() * p.coarse_block, 4},
                [=] HEADRACE_HD(Count row, Team team) {
                  const Index column = static_cast<Index>(row) / p.coarse_block;
                  const auto j = static_cast<int>(row - column * p.coarse_block);
                  const Count first = p.slot_offsets[column];
                  const Count length = p.slot_offsets[column + 1] - first;
                  float* own = values + (first * p.coarse_block + j * length) * p.fine_block;
                  double mass = 0;
                  for (Count k = team.lane; k < length; k += team.size) {
                    const Index slot = p.slots[first + k];
                    for (int i = 0; i < p.fine_block; ++i) {
                      const Count unknown = Count{p.node_of(slot)} * p.fine_block + i;
                      const double weight = p.values[p.place(slot, i, j)];
                      own[k * p.fine_block + i] = to_single(weight * (scale * diagonal[unknown]));
                      mass += weight * weight * std::fabs((masses != nullptr ? masses : diagonal)[unknown]);
                    }
                  }
                  mass = team.sum(mass);
                  if (team.leads()) to_mass[row] = mass;
                });
  prolongator.aggregates->return_ghosts(to_mass, p.coarse_block);
  return coarse_masses;
}

}  // namespace

std::optional<Coarsening> Coarsening::by(Prolongator p, const ExactLevel& fine) {
  Communicator& parts = fine.communicator();
  const Count all_blocks = parts.merge(fine.a.blocks);
  const Count most_blocks = most_coarse_blocks(all_blocks);
  const Count own_limit =
      parts.is_alone() ? most_blocks
                       : part_slack * most_coarse_blocks(larger(fine.a.blocks, all_blocks / parts.size()));
  std::optional<GalerkinPlan> plan = plan_galerkin(fine.device(), fine.a, p, own_limit);
  if (parts.any(!plan) || !plan) return std::nullopt;
  Coarsening step(std::move(p), std::move(*plan));
  if (parts.is_alone()) return step;
  const CoarseRows& rows = step.coarse_rows_.emplace(step.aggregates(), step.plan_.coarse);
  if (parts.merge(rows.pattern().entries()) > most_blocks) return std::nullopt;
  step.crossing_.emplace(step.aggregates(), step.p_.coarse_block);
  return step;
}

ExactLevel Coarsening::coarse_level(const ExactLevel& fine, const double* scales) {
  Buffer<double> values = sum_galerkin(fine.device(), fine.a, p_, plan_);
  if (coarse_rows_) values = coarse_rows_->sum(plan_.coarse, values, p_.coarse_block);
  const NodeRows a =
      rows_of(coarse_rows_ ? coarse_rows_->pattern() : plan_.coarse, p_.coarse_block, values.data());
  return {.a = a,
          .halo = coarse_rows_ ? coarse_rows_->halo() : p_.aggregates,
          .is_symmetric = fine.is_symmetric,
          .scale = fine.scale,
          .values = std::move(values),
          .masses = weigh_restriction(fine.device(), scales, fine.masses.data(), fine.scale, p_,
                                      restriction_values_)};
}

PlainRowsView Coarsening::prolongation() const {
  return {.nodes = p_.fine_nodes,
          .block_rows = p_.fine_block,
          .block_columns = p_.coarse_block,
          .blocks = Count{p_.fine_nodes} << p_.width_bits,
          .width = p_.view().width(),
          .indices = p_.columns.data(),
          .values = p_.values.data()};
}

PlainRowsView Coarsening::restriction() const {
  return {.nodes = p_.coarse_nodes,
          .block_rows = p_.coarse_block,
          .block_columns = p_.fine_block,
          .blocks = p_.slots.size(),
          .offsets = p_.slot_offsets.data(),
          .indices = p_.slots.data(),
          .index_shift = p_.width_bits,
          .values = restriction_values_.data()};
}

}  // namespace headrace::amg
