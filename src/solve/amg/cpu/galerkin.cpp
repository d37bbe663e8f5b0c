// The Galerkin product's sums on a CPU, by Gustavson's method: a thread notes where each column of its row
// is, and sends every term there.
#include "solve/amg/galerkin.hpp"

#include <algorithm>

#include "runtime/cpu/thread_scratch.hpp"
#include "runtime/cpu/threads.hpp"
#include "runtime/cpu/vectorized.hpp"

namespace headrace::cpu {
namespace {

using amg::GalerkinStage;
using amg::GalerkinWork;
using amg::Prolongator;
using amg::ProlongatorView;

// Calls body(fine, coarse) with the blocks' sides, as constants where they are common ones.
template <class Body>
void with_blocks(const Prolongator& p, const Body& body) {
  using One = std::integral_constant<int, 1>;
  using Three = std::integral_constant<int, 3>;
  using Six = std::integral_constant<int, 6>;
  if (p.fine_block == 1 && p.coarse_block == 1) return body(One{}, One{});
  if (p.fine_block == 3 && p.coarse_block == 3) return body(Three{}, Three{});
  if (p.fine_block == 3 && p.coarse_block == 6) return body(Three{}, Six{});
  body(p.fine_block, p.coarse_block);
}

// Returns the row's length.
Index note_places(const BlockPattern& pattern, Count row, Index* places) {
  const Index* columns = pattern.indices.data() + pattern.offsets.data()[row];
  const auto length = static_cast<Index>(pattern.offsets.data()[row + 1] - pattern.offsets.data()[row]);
  for (Index k = 0; k < length; ++k) places[columns[k]] = k;
  return length;
}

HEADRACE_VECTORIZED void sum_product_rows(const GalerkinWork& work, Range nodes, Index* places) {
  const ProlongatorView p = work.p.view();
  const NodeRows a = work.a;
  with_blocks(work.p, [&](auto inner, auto m) {
    for (Count node = nodes.first; node < nodes.last; ++node) {
      const Index length = note_places(work.plan.product, node, places);
      if (length == 0) continue;
      double* sums =
          work.product + (work.plan.product.offsets.data()[node] - work.stage.first_block) * inner * m;
      std::fill_n(sums, length * inner * m, 0.0);
      a.visit(a.row(node), 0, 1, [&](const NodeRows::Block& block) {
        const Index* columns = p.columns_of(block.column);
        const float* weights = p.values + (Count{block.column} << p.width_bits) * inner * m;
        for (int slot = 0; slot < p.width() && columns[slot] >= 0; ++slot) {
          double* __restrict to = sums + places[columns[slot]] * inner * m;
          for (int i = 0; i < inner; ++i) {
            for (int l = 0; l < inner; ++l) {
              const double value = block(i, l);
              for (int j = 0; j < m; ++j)
                to[i * m + j] += value * weights[((l << p.width_bits) + slot) * m + j];
            }
          }
        }
      });
    }
  });
}

HEADRACE_VECTORIZED void sum_coarse_rows(const GalerkinWork& work, Range rows, Index* places) {
  const ProlongatorView p = work.p.view();
  const GalerkinStage stage = work.stage;
  const Count* offsets = work.plan.product.offsets.data();
  const Index* columns = work.plan.product.indices.data();
  with_blocks(work.p, [&](auto inner, auto m) {
    for (Count row = rows.first; row < rows.last; ++row) {
      const Index* last = p.slots + p.slot_offsets[row + 1];
      const Index* slot =
          std::lower_bound(p.slots + p.slot_offsets[row], last, stage.first_node << p.width_bits);
      last = std::lower_bound(slot, last, stage.last_node << p.width_bits);
      if (slot == last) continue;
      const Index length = note_places(work.plan.coarse, row, places);
      double* sums = work.coarse + work.plan.coarse.offsets.data()[row] * m * m;
      for (; slot < last; ++slot) {
        const float* weights = p.values + p.place(*slot, 0, 0);
        const Index node = p.node_of(*slot);
        for (Count entry = offsets[node]; entry < offsets[node + 1]; ++entry) {
          const double* terms = work.product + (entry - stage.first_block) * inner * m;
          double* __restrict to = sums + places[columns[entry]] * m;
          for (int i = 0; i < m; ++i) {
            for (int l = 0; l < inner; ++l) {
              const double weight = weights[(l << p.width_bits) * m + i];
              for (int j = 0; j < m; ++j) to[i * length * m + j] += weight * terms[l * m + j];
            }
          }
        }
      }
    }
  });
}

}  // namespace

void sum_galerkin_stage(Device& device, const GalerkinWork& work) {
  const ThreadScratch<Index> places(device, work.p.coarse_nodes, 0);
  const GalerkinStage& stage = work.stage;
  const Count steps = (stage.last_block - stage.first_block) * work.p.coarse_block;
  for_ranges(device, stage.last_node - stage.first_node, steps, [&](Range nodes) {
    sum_product_rows(work, {stage.first_node + nodes.first, stage.first_node + nodes.last}, places.own());
  });
  for_ranges(device, stage.last_aggregate - stage.first_aggregate, steps, [&](Range rows) {
    sum_coarse_rows(work, {stage.first_aggregate + rows.first, stage.first_aggregate + rows.last},
                    places.own());
  });
}

}  // namespace headrace::cpu
