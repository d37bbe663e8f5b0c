// One level's matrix as the set-up sees it, with what it knows of each row.
#pragma once

#include <cmath>
#include <cstdint>

#include "distributed/halo.hpp"
#include "runtime/team_work.hpp"
#include "sparse/device_csr.hpp"
#include "sparse/node_rows.hpp"

namespace headrace::amg {

// The most unknowns of a node, on any level.
inline constexpr int max_block = max_node_unknowns;
// A row or a pivot whose energy is below this share of its mass belongs to the null space. Rounding the
// prolongator to single precision leaves such a row about 1e-15, or far more where the left and the right
// null vectors differ.
HEADRACE_HD constexpr double null_energy(bool is_symmetric) { return is_symmetric ? 1e-13 : 1e-8; }

struct LevelView {
  NodeRows a;
  bool is_symmetric;
  // The level's scales: each row's l1 norm with the sign of a_ii, which keeps the spectrum of the scaled
  // matrix within 1 with no estimate. Zero for a null row.
  const double* diagonal;
  // 1 / sqrt|a_ii|, with the sign of a_ii. This and the next go on over the ghosts.
  const double* roots;
  // Unknowns that need no coarse correction: those that the smoother solves alone, and hubs.
  static constexpr std::uint8_t solved_alone = 1;
  static constexpr std::uint8_t hub = 2;
  const std::uint8_t* is_fixed;
  // For plain rows of blocks, each one's `strength_in_row`, where that has been kept.
  const float* strengths = nullptr;
  // As the ExactLevel has them.
  const Index* joints = nullptr;

  HEADRACE_HD bool is_joint(Count node) const { return joints != nullptr && joints[node] >= 0; }

  // For a loop over the blocks of the nodes, or of each of their rows. Plain rows lie one after another, so a
  // GPU reads them best with many threads to each.
  TeamWork work_on_nodes() const { return {a.nodes, a.blocks, steps_per_member()}; }
  TeamWork work_on_rows() const { return {a.rows(), a.blocks * a.block, steps_per_member()}; }
  int steps_per_member() const { return a.kind == NodeRows::Kind::block_rows ? 4 : 16; }

  // How strongly a block couples `node` to another, up to about 1.
  HEADRACE_HD float strength(Index node, const NodeRows::Block& block) const {
    if (block.column == node) return 0;
    const float own = strength_in_row(node, block);
    // A ghost's row is elsewhere.
    return is_symmetric || block.column >= a.nodes ? own : (own + strength_between(block.column, node)) / 2;
  }

  HEADRACE_HD float strength_between(Index node, Index column) const {
    const NodeRows::Row row = a.row(node);
    const auto is_reached = [&](Count k) { return a.at(row, static_cast<Index>(k)).column >= column; };
    const bool is_sorted = a.kind == NodeRows::Kind::block_rows && a.is_sorted;
    for (auto k = static_cast<Index>(is_sorted ? first_where(0, row.length, is_reached) : 0); k < row.length;
         ++k) {
      const NodeRows::Block block = a.at(row, k);
      if (block.column == column) return strength_in_row(node, block);
      if (is_sorted) break;
    }
    return 0;
  }

  // Single entries with the diagonal's sign do not make neighbours alike, and are negative here.
  HEADRACE_HD float strength_in_row(Index node, const NodeRows::Block& block) const {
    if (a.block == 1)
      return static_cast<float>(-block(0, 0) * (roots[node] * std::fabs(roots[block.column])));
    if (strengths != nullptr) return strengths[block.place];
    const auto norm = [&](int size) {
      double squares = 0;
      for (int j = 0; j < size; ++j) {
        for (int i = 0; i < size; ++i) {
          const double scaled = block(i, j) * roots[node * size + i] * roots[block.column * size + j];
          squares += scaled * scaled;
        }
      }
      return std::sqrt(static_cast<float>(squares));
    };
    // The common size is unrolled, so that its loads overlap.
    return a.block == 3 ? norm(3) : norm(a.block);
  }

  HEADRACE_HD bool is_node_fixed(Count node) const {
    bool is_all_fixed = true;
    for (int i = 0; i < a.block; ++i) is_all_fixed &= is_fixed[node * a.block + i] != 0;
    return is_all_fixed;
  }
};

// For LevelView::strengths. Empty where they would not serve.
Buffer<float> keep_strengths(Device& device, const LevelView& level);

class LevelMatrix {
 public:
  // A row's mass is the weight of the finest level's diagonal that it stands for; null on the finest level.
  LevelMatrix(const Halo& halo, const NodeRows& a, bool is_symmetric, const double* masses);

  LevelView view() const { return {a_, is_symmetric_, diagonal_.data(), roots_.data(), is_fixed_.data()}; }
  Buffer<double> release_diagonal() { return std::move(diagonal_); }

 private:
  NodeRows a_;
  bool is_symmetric_;
  Buffer<double> diagonal_;
  Buffer<double> roots_;
  Buffer<std::uint8_t> is_fixed_;
};

}  // namespace headrace::amg
