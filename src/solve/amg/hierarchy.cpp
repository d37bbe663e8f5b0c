#include "solve/amg/hierarchy.hpp"

#include "distributed/joined_rows.hpp"
#include "runtime/team.hpp"
#include "solve/amg/dense_inverse.hpp"
#include "solve/amg/split_sweep.hpp"
#include "sparse/layouts/products.hpp"

namespace headrace::amg {
namespace {

// Inverting this many rows takes about as long as setting up one more level.
constexpr Count most_dense_rows = 160;
// A level that keeps more of its nodes than this is not worth having.
constexpr double most_nodes_kept = 0.7;

// A coarse level with no more entries than this is gathered. Solving it on every part then takes less than
// its exchanges would.
constexpr Count most_gathered_on_cpu = 30'000;
constexpr Count most_gathered_on_gpu = 300'000;
// A part's terms of a coarse matrix may be this many times its fair share of the limit.
constexpr Count part_slack = 3;

std::optional<Coarsening> coarsen(const Halo& halo, const LevelView& level, NearNull& near_null,
                                  bool is_finest) {
  Communicator& parts = halo.communicator();
  if (parts.any(halo.size() > max_nodes)) return std::nullopt;
  Aggregates aggregates = aggregate(halo, level, is_finest);
  const Count count = parts.merge<Count>(aggregates.numbers.own());
  if (count == 0 || count > most_nodes_kept * parts.merge<Count>(level.a.nodes)) return std::nullopt;
  Prolongator p = smooth_aggregates(halo, level, std::move(aggregates), near_null, is_finest);

  const Count all_blocks = parts.merge(level.a.blocks);
  const Count most_blocks = most_coarse_blocks(all_blocks);
  const Count own_limit =
      parts.is_alone() ? most_blocks
                       : part_slack * most_coarse_blocks(larger(level.a.blocks, all_blocks / parts.size()));
  std::optional<GalerkinPlan> plan = plan_galerkin(halo.device(), level.a, p, own_limit);
  if (parts.any(!plan) || !plan) return std::nullopt;
  Coarsening coarsening = {std::move(p), std::move(*plan)};
  if (parts.is_alone()) return coarsening;

  const CoarseRows& rows = coarsening.coarse_rows.emplace(*coarsening.p.aggregates, coarsening.plan.coarse);
  if (parts.merge(rows.pattern().entries()) > most_blocks) return std::nullopt;
  coarsening.crossing.emplace(*coarsening.p.aggregates, coarsening.p.coarse_block);
  return coarsening;
}

// The first `count` values of each part.
Buffer<double> concatenate(Communicator& parts, const Buffer<double>& values, Count count) {
  HostArray<double> own(count);
  parts.device().copy(own.data(), values.data(), count * sizeof(double));
  return buffer_of(parts.device(), parts.concatenate(std::move(own)));
}

Buffer<float> invert_diagonal(Device& device, const LevelView& level, Count room, double scale) {
  Buffer<float> factors(device, room);
  float* to = factors.data();
  const double* diagonal = level.diagonal;
  for_each(device, level.a.rows(), [=] HEADRACE_HD(Count row) {
    const float scaled = to_single(scale * diagonal[row]);
    to[row] = scaled != 0 ? 1 / scaled : 0;
  });
  return factors;
}

// Fills the restriction's values, and returns the next level's masses.
Buffer<double> weigh_restriction(Device& device, const double* diagonal, const double* masses, double scale,
                                 Coarsening& coarsening) {
  const ProlongatorView p = coarsening.p.view();
  Buffer<double> coarse_masses(device, Count{coarsening.p.coarse_nodes} * p.coarse_block);
  coarsening.restriction_values = {device, coarsening.p.slots.size() * p.coarse_block * p.fine_block};
  double* to_mass = coarse_masses.data();
  float* values = coarsening.restriction_values.data();
  for_each_team(device, {coarse_masses.size(), coarsening.p.slots.size() * p.coarse_block, 4},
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
  coarsening.p.aggregates->return_ghosts(to_mass, p.coarse_block);
  return coarse_masses;
}

Reach survey_reach(Device& device, const LevelView& level, const double* masses, bool is_coarsened) {
  const double* diagonal = level.diagonal;
  const std::uint8_t* is_fixed = level.is_fixed;
  return reduce<Reach>(device, level.a.rows(), [=] HEADRACE_HD(Count row, Reach & total) {
    total.has_gaps |= is_fixed[row] == LevelView::hub || (is_fixed[row] == 0 && !is_coarsened);
    if (masses == nullptr || masses[row] == 0) return;
    if (diagonal[row] == 0) ++total.null_vectors;
    if (diagonal[row] != 0) total.least_energy.add(std::fabs(diagonal[row]) / masses[row]);
  });
}

// In the order of pattern_of.
Buffer<float> narrow_rows(Device& device, const NodeRows& a, const Count* offsets, Count blocks,
                          double scale) {
  Buffer<float> values(device, blocks * a.block * a.block);
  float* all = values.data();
  for_each_team(device, {a.nodes, a.blocks, 2}, [=] HEADRACE_HD(Count node, Team team) {
    const Count length = offsets[node + 1] - offsets[node];
    float* own = all + offsets[node] * a.block * a.block;
    visit_in_order(a, a.row(node), team, [&](Count k, const NodeRows::Block& block) {
      for (int i = 0; i < a.block; ++i) {
        for (int j = 0; j < a.block; ++j)
          own[(i * length + k) * a.block + j] = to_single(scale * block(i, j));
      }
    });
  });
  return values;
}

// `pattern` must be of plain rows, whose indices outlive the result.
std::unique_ptr<SweepOperator> plain_rows(Device& device, const NodeRows& pattern,
                                          const Buffer<float>& values) {
  return std::make_unique<PlainRows>(device, PlainRowsView{.nodes = pattern.nodes,
                                                           .block_rows = pattern.block,
                                                           .block_columns = pattern.block,
                                                           .blocks = pattern.blocks,
                                                           .offsets = pattern.plain.offsets,
                                                           .indices = pattern.plain.indices,
                                                           .values = values.data()});
}

void narrow_fine_matrix(Device& device, const FineMatrix& fine, Level& level) {
  if (fine.stored != nullptr) level.matrix = fine.stored->in_single_precision(fine.scale);
  if (!fine.halo->communicator().is_alone())
    level.matrix = split_sweep(fine.halo, fine.rows, fine.scale, std::move(level.matrix));
  if (level.matrix) return;
  NodeRows pattern = fine.rows;
  if (fine.stored == nullptr || pattern.kind != NodeRows::Kind::block_rows) {
    if (level.own_pattern.offsets.empty()) level.own_pattern = pattern_of(device, fine.rows);
    pattern = rows_of(level.own_pattern, fine.rows.block, nullptr);
  }
  level.own_values = narrow_rows(device, fine.rows, pattern.plain.offsets, pattern.blocks, fine.scale);
  level.matrix = plain_rows(device, pattern, level.own_values);
}

}  // namespace

Buffer<double> Coarsening::sum(Device& device, const NodeRows& a) const {
  Buffer<double> terms = sum_galerkin(device, a, p, plan);
  return coarse_rows ? coarse_rows->sum(plan.coarse, terms, p.coarse_block) : std::move(terms);
}

PlainRowsView Coarsening::prolongation() const {
  return {.nodes = p.fine_nodes,
          .block_rows = p.fine_block,
          .block_columns = p.coarse_block,
          .blocks = Count{p.fine_nodes} << p.width_bits,
          .width = p.view().width(),
          .indices = p.columns.data(),
          .values = p.values.data()};
}

PlainRowsView Coarsening::restriction() const {
  return {.nodes = p.coarse_nodes,
          .block_rows = p.coarse_block,
          .block_columns = p.fine_block,
          .blocks = p.slots.size(),
          .offsets = p.slot_offsets.data(),
          .indices = p.slots.data(),
          .index_shift = p.width_bits,
          .values = restriction_values.data()};
}

Hierarchy::Hierarchy(const FineMatrix& fine, NearNull near_null)
    : device_(fine.halo->device()), alone_(device_), is_symmetric_(fine.is_symmetric) {
  descend(fine, &near_null);
}

void Hierarchy::refresh(const FineMatrix& fine) {
  // The old values go first, to make room.
  for (Level& level : levels_) {
    level.matrix.reset();
    level.own_values = {};
    if (level.coarsening) level.coarsening->restriction_values = {};
  }
  diagonal_ = {};
  descend(fine, nullptr);
}

void Hierarchy::add_level(const NodeRows& a, const Halo& halo) {
  Communicator& parts = halo.communicator();
  const Level* above = levels_.empty() ? nullptr : &levels_.back();
  const Halo* aggregates =
      above != nullptr && above->coarsening ? above->coarsening->p.aggregates.get() : nullptr;
  Level level = {.rows = a.rows(),
                 .room = aggregates != nullptr ? Count{aggregates->size()} * a.block : a.rows(),
                 .all_rows = parts.merge(a.rows()),
                 .all_entries = parts.merge(a.blocks * a.block * a.block),
                 .depth = above == nullptr ? 0 : above->depth + (above->gathering ? 0 : 1)};
  const Count most_gathered = device_.is_gpu() ? most_gathered_on_gpu : most_gathered_on_cpu;
  const bool is_small =
      level.all_rows <= most_dense_rows || (level.depth > 0 && level.all_entries <= most_gathered);
  if (is_small && !parts.is_alone()) {
    const Halo own(parts, a.nodes);
    level.room = larger(level.room,
                        level.gathering.emplace(aggregates != nullptr ? *aggregates : own, a.block).room());
  }
  levels_.push_back(std::move(level));
}

void Hierarchy::descend(const FineMatrix& fine, NearNull* near_null) {
  NodeRows a = fine.rows;
  std::shared_ptr<const Halo> halo = fine.halo;
  Buffer<double> values;
  Buffer<double> masses;
  reach_ = {};
  for (std::size_t index = 0;; ++index) {
    if (index == levels_.size()) add_level(a, *halo);
    Level& level = levels_[index];
    Communicator& parts = halo->communicator();
    LevelMatrix matrix(*halo, a, fine.is_symmetric, masses.data());
    const LevelView view = matrix.view();
    level.row_factors = invert_diagonal(device_, view, level.room, fine.scale);
    // The restriction scales its sums for other parts too.
    if (index > 0) {
      if (const auto& above = levels_[index - 1].coarsening)
        above->p.aggregates->share(level.row_factors.data(), a.block);
    }
    if (index == 0) diagonal_ = matrix.release_diagonal();

    if (level.gathering) {
      const HostBlocks whole = gather_matrix(*halo, a);
      level.own_pattern = {static_cast<Index>(whole.offsets.size() - 1), buffer_of(device_, whole.offsets),
                           buffer_of(device_, whole.indices)};
      values = buffer_of(device_, whole.values);
      if (level.depth > 0) masses = concatenate(parts, masses, a.rows());
      if (near_null != nullptr)
        near_null->values = concatenate(parts, near_null->values, a.rows() * near_null->count);
      a = rows_of(level.own_pattern, a.block, values.data());
      halo = std::make_shared<Halo>(alone_, a.nodes);
      continue;
    }

    if (level.all_rows <= most_dense_rows) {
      auto inverse = std::make_unique<DenseInverse>(device_, view, masses.data());
      reach_ += inverse->reach();
      level.inverse = std::move(inverse);
    } else {
      if (near_null != nullptr) level.coarsening = coarsen(*halo, view, *near_null, level.depth == 0);
      reach_ += parts.merge(survey_reach(device_, view, masses.data(), level.coarsening.has_value()));
    }
    // The next level is summed first, so that its work and this level's narrow copy are not held at once.
    Buffer<double> next_values;
    if (level.coarsening) {
      next_values = level.coarsening->sum(device_, a);
      masses = weigh_restriction(device_, view.diagonal, masses.data(), fine.scale, *level.coarsening);
    }
    if (level.depth > 0 && !parts.is_alone()) {
      level.matrix = split_sweep(halo, a, fine.scale, nullptr);
    } else if (level.depth > 0 && !level.inverse) {
      level.own_values = narrow_values(device_, values, fine.scale);
      level.matrix = plain_rows(device_, a, level.own_values);
    }
    values = std::move(next_values);
    if (!level.coarsening) break;

    const Coarsening& step = *level.coarsening;
    a = rows_of(step.coarse_rows ? step.coarse_rows->pattern() : step.plan.coarse, step.p.coarse_block,
                values.data());
    halo = step.coarse_rows ? step.coarse_rows->halo() : step.p.aggregates;
  }
  // Last, when the coarse levels' work has made room.
  if (!levels_[0].inverse && !levels_[0].gathering) narrow_fine_matrix(device_, fine, levels_[0]);
}

}  // namespace headrace::amg
