#include "solve/amg/split_sweep.hpp"

#include "distributed/channels.hpp"
#include "runtime/parallel.hpp"
#include "runtime/primitives.hpp"
#include "runtime/team.hpp"
#include "sparse/block_matrix.hpp"
#include "sparse/plain_sweep.hpp"

namespace headrace::amg {
namespace {

struct NarrowRows {
  BlockPattern pattern;
  Buffer<float> values;
  int block = 1;

  PlainRowsView view() const {
    return {.nodes = pattern.rows,
            .block_rows = block,
            .block_columns = block,
            .blocks = pattern.entries(),
            .offsets = pattern.offsets.data(),
            .indices = pattern.indices.data(),
            .values = values.data()};
  }
};

Buffer<Index> find_boundary(Device& device, const NodeRows& joined) {
  const BlockRows a = joined.plain;
  const Index own = joined.nodes;
  return list_where(device, own, [=] HEADRACE_HD(Count node) {
    return a.offsets[node + 1] > a.offsets[node] && a.indices[a.offsets[node + 1] - 1] >= own;
  });
}

// The ghosts' blocks of the boundary's nodes, or without one the own blocks of all nodes.
NarrowRows narrow_side(Device& device, const NodeRows& joined, const Buffer<Index>* boundary, double scale) {
  const BlockRows a = joined.plain;
  const Index own = joined.nodes;
  const int m = joined.block;
  const bool is_ghosts = boundary != nullptr;
  const Index* nodes = is_ghosts ? boundary->data() : nullptr;
  const auto count = static_cast<Index>(is_ghosts ? boundary->size() : own);

  NarrowRows side = {BlockPattern{count, {device, Count{count} + 1}}, {}, m};
  Count* offsets = side.pattern.offsets.data();
  for_each(device, count, [=] HEADRACE_HD(Count i) {
    const Count node = is_ghosts ? nodes[i] : i;
    const Count border =
        first_where(a.offsets[node], a.offsets[node + 1], [&](Count k) { return a.indices[k] >= own; });
    offsets[i] = is_ghosts ? a.offsets[node + 1] - border : border - a.offsets[node];
  });
  side.pattern.indices = {device, lengths_to_offsets(device, side.pattern.offsets)};
  side.values = {device, side.pattern.entries() * m * m};

  Index* indices = side.pattern.indices.data();
  float* values = side.values.data();
  for_each_team(device, {count, side.pattern.entries(), 2}, [=] HEADRACE_HD(Count i, Team team) {
    const Count node = is_ghosts ? nodes[i] : i;
    const Count first = a.offsets[node];
    const Count all = a.offsets[node + 1] - first;
    const Count length = offsets[i + 1] - offsets[i];
    const Count skipped = is_ghosts ? all - length : 0;
    for (Count k = team.lane; k < length; k += team.size)
      indices[offsets[i] + k] = a.indices[first + skipped + k] - (is_ghosts ? own : 0);
    for (int row = 0; row < m; ++row) {
      for (Count e = team.lane; e < length * m; e += team.size)
        values[(offsets[i] * m + row * length) * m + e] =
            to_single(scale * a.values[(first * m + row * all + skipped) * m + e]);
    }
  });
  return side;
}

struct AddGhostTerms {
  Sweep sweep;
  const Index* nodes;
  int block;
  const float* terms;

  HEADRACE_HD void operator()(Count at) const {
    if (sweep.is_skipped()) return;
    const Count i = sweep.width == 1 ? at : at / sweep.width;
    const Count row = block == 1 ? nodes[i] : Count{nodes[i / block]} * block + i % block;
    sweep.y[(row - i) * sweep.width + at] += sweep.product_weight * (sweep.row_factors[row] * terms[at]);
  }
};

class SplitSweep final : public SweepOperator {
 public:
  SplitSweep(std::shared_ptr<const Halo> halo, const NodeRows& joined, double scale,
             std::unique_ptr<SweepOperator> own)
      : halo_(std::move(halo)),
        device_(halo_->communicator().device()),
        own_(std::move(own)),
        boundary_(find_boundary(device_, joined)),
        ghost_rows_(narrow_side(device_, joined, &boundary_, scale)),
        terms_(device_, boundary_.size() * joined.block * max_vectors),
        channels_(Channels::of_halo(halo_->communicator(), halo_->routes(), joined.block * sizeof(float))) {
    if (own_) return;
    own_rows_ = narrow_side(device_, joined, nullptr, scale);
    own_ = std::make_unique<PlainRows>(device_, own_rows_.view());
  }

  void sweep(const Sweep& sweep) const override {
    Channel& channel = channels_.of_width(sweep.width);
    channel.start(sweep.x, halo_->sent().data());
    own_->sweep(sweep);
    const auto* ghosts = static_cast<const float*>(channel.finish());
    if (boundary_.empty()) return;
    PlainRows(device_, ghost_rows_.view())
        .sweep({.x = ghosts, .y = terms_.data(), .skip = sweep.skip, .width = sweep.width});
    for_each(device_, boundary_.size() * ghost_rows_.block * sweep.width,
             AddGhostTerms{sweep, boundary_.data(), ghost_rows_.block, terms_.data()});
  }

  std::size_t bytes() const override { return own_->bytes() + ghost_rows_.view().bytes(); }

 private:
  std::shared_ptr<const Halo> halo_;
  Device& device_;
  NarrowRows own_rows_;
  std::unique_ptr<SweepOperator> own_;
  Buffer<Index> boundary_;
  NarrowRows ghost_rows_;
  Buffer<float> terms_;
  Channels channels_;
};

}  // namespace

std::unique_ptr<SweepOperator> split_sweep(std::shared_ptr<const Halo> halo, const NodeRows& joined,
                                           double scale, std::unique_ptr<SweepOperator> own) {
  return std::make_unique<SplitSweep>(std::move(halo), joined, scale, std::move(own));
}

}  // namespace headrace::amg
