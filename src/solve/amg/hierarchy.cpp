#include "solve/amg/hierarchy.hpp"

#include "runtime/team.hpp"
#include "solve/amg/dense_inverse.hpp"
#include "sparse/layouts/products.hpp"

namespace headrace::amg {
namespace {

// Inverting this many rows takes about as long as setting up one more level.
constexpr Count most_dense_rows = 160;
// A level that keeps more of its nodes than this is not worth having.
constexpr double most_nodes_kept = 0.7;

std::optional<Coarsening> coarsen(Device& device, const LevelView& level, NearNull& near_null,
                                  bool is_finest) {
  if (level.a.nodes > max_nodes) return std::nullopt;
  Aggregates aggregates = aggregate(device, level, is_finest);
  if (aggregates.count == 0 || aggregates.count > most_nodes_kept * level.a.nodes) return std::nullopt;
  Prolongator p = smooth_aggregates(device, level, aggregates, near_null, is_finest);
  aggregates = {};
  std::optional<GalerkinPlan> plan = plan_galerkin(device, level.a, p);
  if (!plan) return std::nullopt;
  return Coarsening{std::move(p), std::move(*plan)};
}

Buffer<float> invert_diagonal(Device& device, const LevelView& level, double scale) {
  Buffer<float> factors(device, level.a.rows());
  float* to = factors.data();
  const double* diagonal = level.diagonal;
  for_each(device, factors.size(), [=] HEADRACE_HD(Count row) {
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
  return coarse_masses;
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

PlainRowsView Coarsening::prolongation() const {
  return {.nodes = p.fine_nodes,
          .block_rows = p.fine_block,
          .block_columns = p.coarse_block,
          .blocks = p.columns.size(),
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

Hierarchy::Hierarchy(Device& device, const FineMatrix& fine, NearNull near_null)
    : device_(device), is_symmetric_(fine.is_symmetric) {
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

void Hierarchy::descend(const FineMatrix& fine, NearNull* near_null) {
  NodeRows a = fine.rows;
  Buffer<double> values;
  Buffer<double> masses;
  for (std::size_t depth = 0;; ++depth) {
    if (depth == levels_.size())
      levels_.push_back({.rows = a.rows(), .entries = a.blocks * a.block * a.block});
    Level& level = levels_[depth];
    LevelMatrix matrix(device_, a, fine.is_symmetric, masses.data());
    const LevelView view = matrix.view();
    level.row_factors = invert_diagonal(device_, view, fine.scale);

    if (a.rows() <= most_dense_rows) {
      level.inverse = std::make_unique<DenseInverse>(device_, view, masses.data());
    } else if (near_null != nullptr) {
      level.coarsening = coarsen(device_, view, *near_null, depth == 0);
    }
    // The next level is summed first, so that its work and this level's narrow copy are not held at once.
    Buffer<double> next_values;
    if (level.coarsening) {
      next_values = sum_galerkin(device_, a, level.coarsening->p, level.coarsening->plan);
      masses = weigh_restriction(device_, view.diagonal, masses.data(), fine.scale, *level.coarsening);
    }
    if (depth == 0) {
      diagonal_ = matrix.release_diagonal();
    } else if (!level.inverse) {
      level.own_values = narrow_values(device_, values, fine.scale);
      level.matrix = plain_rows(device_, a, level.own_values);
    }
    values = std::move(next_values);
    if (!level.coarsening) break;
    a = rows_of(level.coarsening->plan.coarse, level.coarsening->p.coarse_block, values.data());
  }
  // Last, when the coarse levels' work has made room.
  if (!levels_[0].inverse) narrow_fine_matrix(device_, fine, levels_[0]);
}

}  // namespace headrace::amg
