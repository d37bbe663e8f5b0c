#include "solve/amg/level_matrix.hpp"

#include "runtime/team.hpp"

namespace headrace::amg {
namespace {

// The smoother solves a row alone where its other entries add up to this share of the diagonal or less.
constexpr double dominated_share = 0.2;
// A hub would fill the coarse matrix. Leaving it out costs an iteration or so.
constexpr Count hub_length_factor = 16;
constexpr Count shortest_hub = 256;

void measure_rows(Device& device, const NodeRows& a, const double* masses, double null_share,
                  double* diagonal, double* roots, std::uint8_t* is_fixed) {
  const Count hub_length = larger(shortest_hub, hub_length_factor * a.blocks / larger(a.nodes, 1));
  for_each_team(device, LevelView{a}.work_on_rows(), [=] HEADRACE_HD(Count unknown, Team team) {
    const Index node = static_cast<Index>(unknown) / a.block;
    const auto i = static_cast<int>(unknown - node * a.block);
    const NodeRows::Row row = a.row(node);
    double own = 0;
    double norm = 0;
    a.visit(row, team.lane, team.size, [&](const NodeRows::Block& block) {
      if (block.column == node) own = block(i, i);
      for (int j = 0; j < a.block; ++j) norm += std::fabs(block(i, j));
    });
    own = team.sum(own);
    norm = team.sum(norm);
    if (!team.leads()) return;
    const bool is_null = std::fabs(own) <= (masses != nullptr ? null_share * masses[unknown] : 0);
    diagonal[unknown] = is_null ? 0 : std::copysign(norm, own);
    roots[unknown] = is_null ? 0 : std::copysign(1 / std::sqrt(std::fabs(own)), own);
    const bool is_solved_alone = is_null || norm <= (1 + dominated_share) * std::fabs(own);
    is_fixed[unknown] = is_solved_alone           ? LevelView::solved_alone
                        : row.length > hub_length ? LevelView::hub
                                                  : 0;
  });
}

// A node's unknowns may have different units, so their norms are taken with the diagonal scaled to 1.
void remove_units(Device& device, const NodeRows& a, const double* roots, double* diagonal) {
  for_each_team(device, LevelView{a}.work_on_rows(), [=] HEADRACE_HD(Count unknown, Team team) {
    const Index node = static_cast<Index>(unknown) / a.block;
    const auto i = static_cast<int>(unknown - node * a.block);
    double norm = 0;
    a.visit(a.row(node), team.lane, team.size, [&](const NodeRows::Block& block) {
      for (int j = 0; j < a.block; ++j) norm += std::fabs(block(i, j) * roots[block.column * a.block + j]);
    });
    norm = team.sum(norm);
    if (team.leads() && roots[unknown] != 0) diagonal[unknown] = norm / roots[unknown];
  });
}

}  // namespace

Buffer<float> keep_strengths(Device& device, const LevelView& given) {
  const LevelView level = given;
  if (level.a.block == 1 || level.a.kind != NodeRows::Kind::block_rows) return {};
  Buffer<float> buffer(device, level.a.blocks);
  float* strengths = buffer.data();
  for_each_team(device, {level.a.nodes, level.a.blocks, 1}, [=] HEADRACE_HD(Count node, Team team) {
    level.a.visit(level.a.row(node), team.lane, team.size, [&](const NodeRows::Block& block) {
      strengths[block.place] = level.strength_in_row(static_cast<Index>(node), block);
    });
  });
  return buffer;
}

LevelMatrix::LevelMatrix(const Halo& halo, const NodeRows& a, bool is_symmetric, const double* masses)
    : a_(a),
      is_symmetric_(is_symmetric),
      diagonal_(halo.device(), a.rows()),
      roots_(halo.device(), Count{halo.size()} * a.block),
      is_fixed_(halo.device(), roots_.size()) {
  Device& device = halo.device();
  measure_rows(device, a, masses, null_energy(is_symmetric), diagonal_.data(), roots_.data(),
               is_fixed_.data());
  halo.share(roots_.data(), a.block);
  halo.share(is_fixed_.data(), a.block);
  if (a.block > 1) remove_units(device, a, roots_.data(), diagonal_.data());
}

}  // namespace headrace::amg
