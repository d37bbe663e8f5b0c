#include "solve/amg/galerkin.hpp"

#include "sparse/collect_pattern.hpp"

namespace headrace::amg {
namespace {

// A mesh's coarse matrix has fewer blocks than the fine one. An expander's fills in.
constexpr double most_growth = 1.5;
constexpr Count blocks_always_allowed = 1 << 16;
// A stage's values are at most this share of A's, or else this many.
constexpr double stage_share = 0.5;
constexpr Count values_always_allowed = 1 << 20;

struct ProductColumns {
  NodeRows a;
  ProlongatorView p;

  template <class Add>
  HEADRACE_HD void operator()(Count node, int first, int step, const Add& add) const {
    // No coarse row reads the row of a node that is left out.
    if (*p.columns_of(node) < 0) return;
    a.visit(a.row(node), first, step, [&](const NodeRows::Block& block) {
      for (int quad = 0; quad < p.width() / 4; ++quad) {
        const auto columns = reinterpret_cast<const Quad<Index>*>(p.columns_of(block.column))[quad];
        for (const Index column : columns.at) {
          if (is_gpu_code() && column < 0) return;
          add(column);
        }
      }
    });
  }
};

struct CoarseColumns {
  ProlongatorView p;
  const Count* offsets;
  const Index* indices;

  template <class Add>
  HEADRACE_HD void operator()(Count row, int first, int step, const Add& add) const {
    for (Count k = p.slot_offsets[row] + first; k < p.slot_offsets[row + 1]; k += step) {
      const Index node = p.node_of(p.slots[k]);
      const Count last = offsets[node + 1];
      for (Count entry = offsets[node]; entry < last; ++entry) add(indices[entry]);
    }
  }
};

struct StageExtent {
  Smallest<Count> first_block;
  Largest<Count> last_block{0};
  Smallest<Index> first_aggregate;
  Largest<Index> last_aggregate{0};

  HEADRACE_HD void operator+=(const StageExtent& other) {
    first_block += other.first_block;
    last_block += other.last_block;
    first_aggregate += other.first_aggregate;
    last_aggregate += other.last_aggregate;
  }
};

GalerkinStage measure_stage(Device& device, const Prolongator& prolongator, const BlockPattern& product,
                            Count first, Count last) {
  const ProlongatorView p = prolongator.view();
  const Count* offsets = product.offsets.data();
  const auto extent =
      reduce<StageExtent>(device, last - first, [=] HEADRACE_HD(Count i, StageExtent & total) {
        if (i == 0) total += {{offsets[first]}, {offsets[last]}};
        for (int slot = 0; slot < p.width(); ++slot) {
          const Index column = p.columns_of(first + i)[slot];
          if (column >= 0) total.first_aggregate.add(column);
          total.last_aggregate.add(column + 1);
        }
      });
  return {first,
          last,
          extent.first_block.value,
          extent.last_block.value,
          extent.first_aggregate.value,
          extent.last_aggregate.value};
}

std::vector<GalerkinStage> cut_stages(Device& device, const NodeRows& a, const Prolongator& p,
                                      const BlockPattern& product) {
  const Count most_values =
      larger(values_always_allowed, static_cast<Count>(stage_share * a.blocks * a.block * a.block));
  const Count count = divide_up(product.entries() * p.fine_block * p.coarse_block, most_values);
  std::vector<GalerkinStage> stages;
  GalerkinStage stage{};
  for (Count i = 1; i <= count; ++i) {
    const Count last_node = a.nodes * i / count;
    stage = count == 1 ? GalerkinStage{0, a.nodes, 0, product.entries(), 0, p.coarse_nodes}
                       : measure_stage(device, p, product, stage.last_node, last_node);
    if (stage.last_block > stage.first_block) stages.push_back(stage);
  }
  return stages;
}

void sum_stage(Device& device, const GalerkinWork& work) {
  if constexpr (with_cuda) {
    if (device.is_gpu()) return gpu::sum_galerkin_stage(device, work);
  }
  cpu::sum_galerkin_stage(device, work);
}

}  // namespace

Count most_coarse_blocks(Count fine_blocks) {
  return larger(blocks_always_allowed, static_cast<Count>(most_growth * fine_blocks));
}

std::optional<GalerkinPlan> plan_galerkin(Device& device, const NodeRows& a, const Prolongator& p,
                                          Count most_blocks) {
  const double slots_per_node = static_cast<double>(p.slots.size()) / larger(a.nodes, 1);
  auto product = collect_pattern(device, {a.nodes, p.coarse_nodes, a.blocks * 4, 2 * most_blocks},
                                 ProductColumns{a, p.view()}, ColumnOrder::any);
  if (!product) return std::nullopt;
  auto coarse = collect_pattern(
      device,
      {p.coarse_nodes, p.coarse_nodes, static_cast<Count>(slots_per_node * product->entries()), most_blocks},
      CoarseColumns{p.view(), product->offsets.data(), product->indices.data()});
  if (!coarse) return std::nullopt;
  std::vector<GalerkinStage> stages = cut_stages(device, a, p, *product);
  return GalerkinPlan{std::move(*product), std::move(stages), std::move(*coarse)};
}

Buffer<double> sum_galerkin(Device& device, const NodeRows& a, const Prolongator& p,
                            const GalerkinPlan& plan) {
  auto coarse = Buffer<double>::zeros(device, plan.coarse.entries() * p.coarse_block * p.coarse_block);
  Count most_blocks = 0;
  for (const GalerkinStage& stage : plan.stages)
    most_blocks = larger(most_blocks, stage.last_block - stage.first_block);
  const Buffer<double> product(device, most_blocks * p.fine_block * p.coarse_block);
  for (const GalerkinStage& stage : plan.stages) {
    sum_stage(device, {a, p, plan, stage, product.data(), coarse.data()});
  }
  return coarse;
}

}  // namespace headrace::amg
