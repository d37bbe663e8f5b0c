// The energies of the rotations of a set of points add up to a quadratic form M in those points. It has the
// stiffness matrix's pattern, with the block tr(K) I - K' for each K, and vanishes at the true points and
// their multiples. So its smooth vectors are the points, times a factor that varies slowly.
#include "runtime/team.hpp"
#include "solve/amg/modes/rigid_modes.hpp"
#include "solve/amg/modes/smooth_mode.hpp"
#include "sparse/block_matrix.hpp"

namespace headrace::amg {
namespace {

// See recovery_steps. A cube that is clamped on one face has 0.1 to 0.5.
constexpr double compact_bulk = 0.07;
// The smoothest vectors are translations, and the softer the body, the longer they hide the points.
constexpr double least_steps = 16;
constexpr double steps_per_decade = 4;
constexpr double most_steps = 40;
// Of the magnitudes of a solid's couplings, about half join different directions.
constexpr double least_cross_share = 0.15;
// Of the diagonal: a row that adds up to more in its own direction is beside a support.
constexpr double support_share = 1e-3;
// A rotation counts in full while it meets up to so many times the supports of another, and then hardly at
// all.
constexpr double like_supports = 1.3;
constexpr double weight_exponent = 8;
constexpr double least_rotation_weight = 1e-4;

struct Stiffness {
  // In each direction, the rows that are beside one.
  double supports[3] = {};
  double along = 0;
  double across = 0;

  HEADRACE_HD void operator+=(const Stiffness& other) {
    for (int i = 0; i < 3; ++i) supports[i] += other.supports[i];
    along += other.along;
    across += other.across;
  }
};

// Without the unknowns that are held, so that it does not matter how they are.
HEADRACE_HD double free_entry(const LevelView& level, Count node, const NodeRows::Block& block, int i,
                              int j) {
  const int d = level.a.block;
  if (level.is_joint(node) && level.is_joint(block.column)) return 0;
  return level.is_fixed[node * d + i] != 0 || level.is_fixed[Count{block.column} * d + j] != 0 ? 0
                                                                                               : block(i, j);
}

Stiffness survey_stiffness(const Halo& halo, const LevelView& level) {
  return halo.communicator().merge(
      reduce<Stiffness>(halo.device(), level.a.nodes, [=] HEADRACE_HD(Count node, Stiffness & total) {
        const int d = level.a.block;
        if (level.is_joint(node)) return;
        double sums[3] = {};
        level.a.visit(level.a.row(node), 0, 1, [&](const NodeRows::Block& block) {
          for (int i = 0; i < d; ++i) {
            const double root = level.roots[node * d + i];
            const double own = free_entry(level, node, block, i, i) * root * std::fabs(root);
            sums[i] += own;
            if (block.column == node) continue;
            total.along += std::fabs(own);
            total.across += (d - 1) * std::fabs(free_entry(level, node, block, i, (i + 1) % d) * root * root);
          }
        });
        for (int i = 0; i < d; ++i) total.supports[i] += std::fabs(sums[i]) > support_share ? 1 : 0;
      }));
}

// For the rotation in the plane of each two directions.
struct PlaneWeights {
  double of[3][3] = {};

  HEADRACE_HD double around(int i) const { return of[i][0] + of[i][1] + of[i][2]; }
};

// Supports pin the points as they do the displacements. Rollers along a whole side spoil only the rotations
// that would lift it, so those count for less.
PlaneWeights weigh_planes(const Stiffness& stiffness, int d) {
  const auto held = [&](int i, int j) { return 1 + stiffness.supports[i] + stiffness.supports[j]; };
  const double least = d == 2 ? held(0, 1) : smaller(held(0, 1), smaller(held(0, 2), held(1, 2)));
  PlaneWeights weights;
  for (int i = 0; i < d; ++i) {
    for (int j = 0; j < d; ++j)
      weights.of[i][j] =
          i == j ? 0
                 : larger(std::pow(smaller(1.0, like_supports * least / held(i, j)), weight_exponent),
                          least_rotation_weight);
  }
  return weights;
}

// M, and a scalar matrix that is like each of its directions.
struct PointForms {
  BlockPattern pattern;
  Buffer<double> blocks;
  Buffer<double> scalars;
};

// Couplings between joints are left out, since no points fit a shell's. Each joint's own block then makes its
// row add up to zero, as on a free surface.
void free_joints(Device& device, const LevelView& level, const PointForms& forms) {
  const Count* offsets = forms.pattern.offsets.data();
  const Index* columns = forms.pattern.indices.data();
  double* blocks = forms.blocks.data();
  double* scalars = forms.scalars.data();
  for_each(device, level.joints != nullptr ? level.a.nodes : 0, [=] HEADRACE_HD(Count node) {
    if (!level.is_joint(node)) return;
    Count own = offsets[node];
    while (own < offsets[node + 1] && columns[own] != node) ++own;
    for (Count k = offsets[node]; k < offsets[node + 1] && own < offsets[node + 1]; ++k) {
      if (k == own) continue;
      scalars[own] -= scalars[k];
      for (int e = 0; e < 9; ++e)
        blocks[own * 9 + e] -= (blocks[k * 9 + e] + blocks[k * 9 + e % 3 * 3 + e / 3]) / 2;
    }
  });
}

PointForms form_points(Device& device, const LevelView& level, PlaneWeights weights) {
  const int d = level.a.block;
  PointForms forms = {pattern_of(device, level.a)};
  forms.blocks = {device, forms.pattern.entries() * d * d};
  forms.scalars = {device, forms.pattern.entries()};
  const Count* offsets = forms.pattern.offsets.data();
  double* blocks = forms.blocks.data();
  double* scalars = forms.scalars.data();
  const double all = weights.around(0) + weights.around(1) + weights.around(2);
  for_each_team(device, {level.a.nodes, level.a.blocks, 2}, [=] HEADRACE_HD(Count node, Team team) {
    const Count first = offsets[node];
    visit_in_order(level.a, level.a.row(node), team, [&](Count k, const NodeRows::Block& block) {
      double* own = blocks + (first + k) * d * d;
      double scalar = 0;
      for (int i = 0; i < d; ++i) {
        double along = 0;
        for (int j = 0; j < d; ++j) {
          along += weights.of[i][j] * free_entry(level, node, block, j, j);
          own[i * d + j] = -weights.of[i][j] * free_entry(level, node, block, j, i);
        }
        own[i * d + i] = along;
        scalar += along;
      }
      scalars[first + k] = scalar / all;
    });
  });
  free_joints(device, level, forms);
  return forms;
}

template <int D>
void multiply_points(Device& device, const PointForms& forms, const double* x, double* y) {
  constexpr int width = D == 2 ? 2 : 4;
  const Count* offsets = forms.pattern.offsets.data();
  const Index* columns = forms.pattern.indices.data();
  const double* blocks = forms.blocks.data();
  for_each_team(device, {forms.pattern.rows, forms.pattern.entries(), 4},
                [=] HEADRACE_HD(Count node, Team team) {
                  double sums[D] = {};
                  for (Count k = offsets[node] + team.lane; k < offsets[node + 1]; k += team.size) {
                    const double* point = x + Count{columns[k]} * width;
                    for (int i = 0; i < D; ++i) {
                      double sum = 0;
                      for (int j = 0; j < D; ++j) sum += blocks[(k * D + i) * D + j] * point[j];
                      sums[i] += sum;
                    }
                  }
                  for (int i = 0; i < D; ++i) {
                    const double sum = team.sum(sums[i]);
                    if (team.leads()) y[node * width + i] = sum;
                  }
                });
}

}  // namespace

// The least energy of a translation is about the square of an element's size over the longest way to a
// support. So this is the body's volume over that of a cube so long.
int recovery_steps(const Reach& reach, double scale, int dimensions) {
  const double energy = smaller(reach.least_energy.value, scale * reach.sagging_energy.value / reach.scales);
  const double bulk = reach.stiff_rows() / dimensions * std::pow(energy, dimensions / 2.0);
  if (reach.null_vectors > 0) return static_cast<int>(most_steps);
  if (!(bulk < compact_bulk)) return 0;
  return static_cast<int>(
      smaller(most_steps, least_steps + steps_per_decade * std::log10(compact_bulk / bulk)));
}

std::optional<Points> recover_points(const ExactLevel& level, double sign, int steps,
                                     const std::function<void()>& make_room) {
  Device& device = level.device();
  const int d = level.a.block;
  const LevelMatrix matrix(*level.halo, level.a, true, nullptr);
  LevelView view = matrix.view();
  view.joints = level.joints;
  const Stiffness stiffness = survey_stiffness(*level.halo, view);
  if (!(stiffness.across > least_cross_share * (stiffness.across + stiffness.along))) return std::nullopt;
  make_room();

  const PlaneWeights weights = weigh_planes(stiffness, d);
  PointForms forms = form_points(device, view, weights);
  ExactLevel scalar = {rows_of(forms.pattern, 1, forms.scalars.data()), level.halo, true, level.scale};
  scalar.a.is_sorted = level.a.is_sorted;
  scalar.values = std::move(forms.scalars);
  const int width = d == 2 ? 2 : 4;
  const auto multiply = [&](const double* x, double* y) {
    (d == 2 ? multiply_points<2> : multiply_points<3>)(device, forms, x, y);
  };
  const ModeProblem problem = {
      scalar, sign, width, {{weights.around(0), weights.around(1), weights.around(2), 0}}, multiply};
  return Points{d, width, find_smooth_mode(problem, steps)};
}

}  // namespace headrace::amg
