#include "solve/amg/hierarchy.hpp"

#include "distributed/joined_rows.hpp"
#include "runtime/parallel.hpp"
#include "solve/amg/dense_inverse.hpp"

namespace headrace::amg {
namespace {

// A coarse level with no more entries than this is gathered. Solving it on every part then takes less than
// its exchanges would.
constexpr Count most_gathered_on_cpu = 30'000;
constexpr Count most_gathered_on_gpu = 300'000;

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

Reach survey_reach(Device& device, const LevelView& level, const double* masses, double scale,
                   bool is_coarsened) {
  const double* diagonal = level.diagonal;
  const std::uint8_t* is_fixed = level.is_fixed;
  return reduce<Reach>(device, level.a.rows(), [=] HEADRACE_HD(Count row, Reach & total) {
    total.has_gaps |= is_fixed[row] == LevelView::hub || (is_fixed[row] == 0 && !is_coarsened);
    if (masses == nullptr && is_fixed[row] == 0) {
      const double own = std::fabs(scale * diagonal[row]);
      total.scales += own;
      total.squares += own * own;
    }
    if (masses == nullptr || masses[row] == 0) return;
    if (diagonal[row] == 0) ++total.null_vectors;
    if (diagonal[row] != 0) total.least_energy.add(std::fabs(diagonal[row]) / masses[row]);
  });
}

}  // namespace

Hierarchy::Hierarchy(const ExactLevel& finest, NearNull near_null, Recipe recipe)
    : recipe_(std::move(recipe)), alone_(finest.device()) {
  descend(finest, &near_null);
}

void Hierarchy::refresh(const ExactLevel& finest) {
  // The old values go first, to make room.
  for (Level& level : levels_) {
    level.matrix.forget_values();
    level.smoother.reset();
    if (level.coarsening) level.coarsening->forget_values();
  }
  finest_scales_ = {};
  descend(finest, nullptr);
}

void Hierarchy::descend(const ExactLevel& finest, NearNull* near_null) {
  reach_ = {};
  std::optional<ExactLevel> next = set_up(0, finest, near_null);
  for (std::size_t index = 1; next; ++index) next = set_up(index, *next, near_null);
  // Last, when the coarse levels' work has made room.
  if (!levels_[0].solver && !levels_[0].gathering) add_smoother(levels_[0], finest, scales());
}

std::optional<ExactLevel> Hierarchy::set_up(std::size_t index, const ExactLevel& exact, NearNull* near_null) {
  if (index == levels_.size()) add_level(exact);
  Level& level = levels_[index];
  LevelMatrix matrix(*exact.halo, exact.a, exact.is_symmetric, exact.masses.data());
  LevelView view = matrix.view();
  view.joints = exact.joints;
  level.row_factors = invert_diagonal(exact.device(), view, level.room, exact.scale);
  if (index == 0) {
    finest_scales_ = matrix.release_diagonal();
  } else if (const std::optional<Coarsening>& above = levels_[index - 1].coarsening) {
    // The restriction scales its sums for other parts too.
    above->aggregates().share(level.row_factors.data(), exact.a.block);
  }

  if (level.gathering) return gather(level, exact, near_null);
  if (!level.coarsening) {
    level.solver.reset();
    level.solver = recipe_.coarsest_solver(exact, view, level, levels_.front());
  }
  if (level.solver) {
    reach_ += level.solver->reach();
    return std::nullopt;
  }

  if (near_null != nullptr) {
    if (std::optional<Prolongator> p = recipe_.coarsener(*exact.halo, view, *near_null, level.depth == 0))
      level.coarsening = Coarsening::by(std::move(*p), exact);
  }
  reach_ += exact.communicator().merge(
      survey_reach(exact.device(), view, exact.masses.data(), exact.scale, level.coarsening.has_value()));
  // The next level is summed first, so that its work and this level's narrow copy are not held at once.
  std::optional<ExactLevel> next;
  if (level.coarsening) next = level.coarsening->coarse_level(exact, view.diagonal);
  if (next) level.next_block = next->a.block;
  if (index > 0) add_smoother(level, exact, view.diagonal);
  return next;
}

void Hierarchy::add_level(const ExactLevel& exact) {
  Communicator& parts = exact.communicator();
  const NodeRows& a = exact.a;
  const Level* above = levels_.empty() ? nullptr : &levels_.back();
  const Halo* aggregates = above != nullptr && above->coarsening ? &above->coarsening->aggregates() : nullptr;
  Level level;
  level.depth = above == nullptr ? 0 : above->depth + (above->gathering ? 0 : 1);
  level.all_rows = parts.merge(a.rows());
  level.all_entries = parts.merge(a.blocks * a.block * a.block);
  level.has_joints = exact.joints != nullptr;
  level.rows = a.rows();
  level.room = aggregates != nullptr ? Count{aggregates->size()} * a.block : a.rows();
  const Count most_gathered = exact.device().is_gpu() ? most_gathered_on_gpu : most_gathered_on_cpu;
  const bool is_small =
      level.all_rows <= DenseInverse::most_rows || (level.depth > 0 && level.all_entries <= most_gathered);
  if (is_small && !parts.is_alone()) {
    const Halo own(parts, a.nodes);
    level.room = larger(level.room,
                        level.gathering.emplace(aggregates != nullptr ? *aggregates : own, a.block).room());
  }
  levels_.push_back(std::move(level));
}

ExactLevel Hierarchy::gather(Level& level, const ExactLevel& exact, NearNull* near_null) {
  Device& device = exact.device();
  Communicator& parts = exact.communicator();
  const HostBlocks whole = gather_matrix(*exact.halo, exact.a);
  level.whole_pattern = {static_cast<Index>(whole.offsets.size() - 1), buffer_of(device, whole.offsets),
                         buffer_of(device, whole.indices)};
  if (near_null != nullptr)
    near_null->values = concatenate(parts, near_null->values, level.rows * near_null->count);
  Buffer<double> values = buffer_of(device, whole.values);
  const NodeRows a = rows_of(level.whole_pattern, exact.a.block, values.data());
  return {.a = a,
          .halo = std::make_shared<Halo>(alone_, a.nodes),
          .is_symmetric = exact.is_symmetric,
          .scale = exact.scale,
          .values = std::move(values),
          .masses = level.depth > 0 ? concatenate(parts, exact.masses, level.rows) : Buffer<double>()};
}

void Hierarchy::add_smoother(Level& level, const ExactLevel& exact, const double* scales) {
  level.matrix.take_values(exact);
  level.smoother = recipe_.smoother(exact, scales, level, levels_.front());
}

}  // namespace headrace::amg
