#include "solve/amg/narrow_matrix.hpp"

#include "runtime/team.hpp"
#include "solve/amg/split_sweep.hpp"
#include "sparse/layouts/products.hpp"
#include "sparse/plain_sweep.hpp"

namespace headrace::amg {
namespace {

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

}  // namespace

void NarrowMatrix::take_values(const ExactLevel& level) {
  Device& device = level.device();
  if (level.stored != nullptr) sweeps_ = level.stored->in_single_precision(level.scale);
  if (!level.communicator().is_alone())
    sweeps_ = split_sweep(level.halo, level.a, level.scale, std::move(sweeps_));
  if (sweeps_) return;

  NodeRows pattern = level.a;
  if (!level.values.empty()) {
    values_ = narrow_values(device, level.values, level.scale);
  } else {
    if (level.stored == nullptr || pattern.kind != NodeRows::Kind::block_rows) {
      if (pattern_.offsets.empty()) pattern_ = pattern_of(device, level.a);
      pattern = rows_of(pattern_, level.a.block, nullptr);
    }
    values_ = narrow_rows(device, level.a, pattern.plain.offsets, pattern.blocks, level.scale);
  }
  sweeps_ = plain_rows(device, pattern, values_);
}

void NarrowMatrix::forget_values() {
  sweeps_.reset();
  values_ = {};
}

}  // namespace headrace::amg
