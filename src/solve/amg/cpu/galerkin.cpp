// The Galerkin product's sums on a CPU, by Gustavson's method. For blocks, a thread notes where each column
// of its row is, and sends every term there. Single entries are summed in a row that has all columns.
#include "solve/amg/galerkin.hpp"

#include <algorithm>
#include <span>
#include <utility>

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
  using Three = std::integral_constant<int, 3>;
  using Six = std::integral_constant<int, 6>;
  if (p.fine_block == 3 && p.coarse_block == 3) return body(Three{}, Three{});
  if (p.fine_block == 3 && p.coarse_block == 6) return body(Three{}, Six{});
  body(p.fine_block, p.coarse_block);
}

std::span<const Index> columns_of(const BlockPattern& pattern, Count row) {
  const Count* offsets = pattern.offsets.data();
  return {pattern.indices.data() + offsets[row], pattern.indices.data() + offsets[row + 1]};
}

// Those of an aggregate's slots whose nodes are in the stage.
std::span<const Index> slots_in(const GalerkinStage& stage, const ProlongatorView& p, Count aggregate) {
  const Index* first = p.slots + p.slot_offsets[aggregate];
  const Index* last = p.slots + p.slot_offsets[aggregate + 1];
  while (first < last && p.node_of(*first) < stage.first_node) ++first;
  while (first < last && p.node_of(last[-1]) >= stage.last_node) --last;
  return {first, last};
}

// An unused slot is added too, since a CPU cannot foresee which are. Each has a sum of its own before the
// row.
constexpr int unused_sums = amg::max_width;

template <int Width>
void sum_product_entries(const GalerkinWork& work, Range nodes, double* sums) {
  const ProlongatorView p = work.p.view();
  const NodeRows a = work.a;
  double* to = work.product + (work.plan.product.offsets.data()[nodes.first] - work.stage.first_block);
  for (Count node = nodes.first; node < nodes.last; ++node) {
    const std::span<const Index> columns = columns_of(work.plan.product, node);
    if (columns.empty()) continue;
    a.visit(a.row(node), 0, 1, [&](const NodeRows::Block& block) {
      const Count first = Count{block.column} * Width;
      const double value = block(0, 0);
#pragma GCC unroll 8
      for (int slot = 0; slot < Width; ++slot) {
        const Index column = p.columns[first + slot];
        const Index if_unused = column >> 31;
        sums[column - (if_unused & slot)] += value * p.values[first + slot];
      }
    });
    for (const Index column : columns) *to++ = std::exchange(sums[column], 0);
  }
}

HEADRACE_VECTORIZED void sum_product_rows(const GalerkinWork& work, Range nodes, double* scratch) {
  if (work.p.width_bits == amg::finest_width_bits)
    return sum_product_entries<1 << amg::finest_width_bits>(work, nodes, scratch + unused_sums);
  sum_product_entries<amg::max_width>(work, nodes, scratch + unused_sums);
}

HEADRACE_VECTORIZED void sum_coarse_rows(const GalerkinWork& work, Range rows, double* sums) {
  const ProlongatorView p = work.p.view();
  const Count* offsets = work.plan.product.offsets.data();
  const Index* product_columns = work.plan.product.indices.data();
  const Count first_block = work.stage.first_block;
  for (Count row = rows.first; row < rows.last; ++row) {
    const std::span<const Index> slots = slots_in(work.stage, p, row);
    if (slots.empty()) continue;
    // The loads below would each wait for a mispredicted loop's end.
    for (const Index slot : slots) {
      const Count entry = offsets[p.node_of(slot)];
      __builtin_prefetch(p.values + slot);
      __builtin_prefetch(product_columns + entry);
      __builtin_prefetch(work.product + (entry - first_block));
    }
    const std::span<const Index> columns = columns_of(work.plan.coarse, row);
    double* values = work.coarse + work.plan.coarse.offsets.data()[row];
    for (std::size_t k = 0; k < columns.size(); ++k) sums[columns[k]] = values[k];
    for (const Index slot : slots) {
      const double weight = p.values[slot];
      const Index node = p.node_of(slot);
      for (Count entry = offsets[node]; entry < offsets[node + 1]; ++entry)
        sums[product_columns[entry]] += weight * work.product[entry - first_block];
    }
    for (std::size_t k = 0; k < columns.size(); ++k) values[k] = sums[columns[k]];
  }
}

// Returns the row's length.
Index note_places(const BlockPattern& pattern, Count row, Index* places) {
  Index length = 0;
  for (const Index column : columns_of(pattern, row)) places[column] = length++;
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
      const std::span<const Index> slots = slots_in(stage, p, row);
      if (slots.empty()) continue;
      const Index length = note_places(work.plan.coarse, row, places);
      double* sums = work.coarse + work.plan.coarse.offsets.data()[row] * m * m;
      for (const Index slot : slots) {
        const float* weights = p.values + p.place(slot, 0, 0);
        const Index node = p.node_of(slot);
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

// Scratch is a place or a sum.
template <class Scratch>
void sum_stage(Device& device, const GalerkinWork& work) {
  const ThreadScratch<Scratch> scratch(device, work.p.coarse_nodes + unused_sums, 0);
  const GalerkinStage& stage = work.stage;
  const Count steps = (stage.last_block - stage.first_block) * work.p.coarse_block;
  for_ranges(device, stage.last_node - stage.first_node, steps, [&](Range nodes) {
    sum_product_rows(work, {stage.first_node + nodes.first, stage.first_node + nodes.last}, scratch.own());
  });
  for_ranges(device, stage.last_aggregate - stage.first_aggregate, steps, [&](Range rows) {
    sum_coarse_rows(work, {stage.first_aggregate + rows.first, stage.first_aggregate + rows.last},
                    scratch.own());
  });
}

}  // namespace

void sum_galerkin_stage(Device& device, const GalerkinWork& work) {
  if (work.p.fine_block == 1 && work.p.coarse_block == 1) return sum_stage<double>(device, work);
  sum_stage<Index>(device, work);
}

}  // namespace headrace::cpu
