#include "sparse/layouts/slices.hpp"

#include <cmath>

#include "runtime/parallel.hpp"
#include "sparse/layouts/products.hpp"
#include "sparse/reorder.hpp"

namespace headrace {
namespace {

using View = SlicesView;

// An unused slot names page 0, which makes the column code 0 safe to read for padding.
Buffer<Index> list_pages(Device& device, const Buffer<SlicePlan::PageSet>& sets) {
  Buffer<Index> pages(device, sets.size() * View::window_pages);
  const auto* set = sets.data();
  auto* to = pages.data();
  for_each(device, pages.size(), [=] HEADRACE_HD(Count i) {
    const unsigned key = set[i / View::window_pages].keys[i % View::window_pages];
    to[i] = key == 0 ? 0 : static_cast<Index>((key - 1) << View::page_bits);
  });
  return pages;
}

// Writes the entries of one lane.
struct LaneWriter {
  NodePattern pattern;
  View::Slice slice;
  const SlicePlan::PageSet* pages;
  int lane;
  std::uint16_t* columns;
  double* values;

  // Line k gets the row's block `source`, or padding where that is past the row's end.
  HEADRACE_HD void write(int k, const NodePattern::Row& row, int source) const {
    const int block = pattern.block;
    const bool is_entry = source < row.length;
    const Index column = is_entry ? pattern.column(row, source) : 0;
    const int place = View::place(k, lane, slice.width, block);
    if (slice.has_wide_columns) {
      reinterpret_cast<Index*>(columns)[place] = column;
    } else {
      const int slot = is_entry ? pages->find((column >> View::page_bits) + 1) : 0;
      columns[place] = static_cast<std::uint16_t>(slot << View::page_bits | (column & View::page_mask));
    }
    double* to = values + (block == 1 ? place : k * pattern.stored() * View::lanes + lane);
    for (int e = 0; e < pattern.stored(); ++e, to += View::lanes)
      *to = is_entry ? as_packed(pattern.value(row, source, e)) : 0;
  }
};

void fill(Device& device, const NodePattern& pattern, const SlicePlan& plan, std::uint16_t* columns,
          double* values) {
  const View::Slice* slices = plan.slices.data();
  const std::uint8_t* lane_nodes = plan.lane_nodes.data();
  const SlicePlan::PageSet* page_sets = plan.page_sets.data();
  const SharedNodes shared(device, pattern);

  for_each(device, shared.threads(plan.lane_nodes.size()), [=] HEADRACE_HD(Count thread) {
    const auto [position, part] = shared.share_of(thread);
    const View::Slice slice = slices[position / View::lanes];
    const Count window = position / View::window_nodes;
    const Count node = window * View::window_nodes + lane_nodes[position];
    const LaneWriter writer = {pattern,
                               slice,
                               page_sets + window,
                               static_cast<int>(position % View::lanes),
                               columns + Count{slice.first_column_line} * View::lanes,
                               values + Count{slice.first_value_line} * View::lanes * pattern.stored()};
    const NodePattern::Row row = writer.lane < slice.live_lanes ? pattern.row(node) : NodePattern::Row{};

    // A renumbered row is in no order anyway. Starting it at the diagonal makes the first line's reads of x
    // adjacent.
    const int start = pattern.old_of_new != nullptr && row.length > 0 ? pattern.diagonal_of(row, node) : 0;
    for (int pair = 2 * part; pair < slice.width; pair += 2 * shared.parts()) {
      for (int k = pair; k < smaller<int>(pair + 2, slice.width); ++k) {
        const int turned = k + start < row.length ? k + start : k + start - row.length;
        writer.write(k, row, k < row.length ? turned : k);
      }
    }
  });
}

Buffer<NodeRows::SlicePlace> find_places(Device& device, const View& view) {
  Buffer<NodeRows::SlicePlace> places(device, view.windows * View::window_nodes);
  auto* to = places.data();
  for_each(device, places.size(), [=] HEADRACE_HD(Count position) {
    const View::Slice slice = view.slices[position / View::lanes];
    const auto lane = static_cast<int>(position % View::lanes);
    const int line = View::lanes * view.stored();
    const double* values = view.values + Count{slice.first_value_line} * line;
    const auto is_past_end = [&](int k) {
      return is_padding(values[view.block == 1 ? View::place(k, lane, slice.width, 1) : k * line + lane]);
    };
    int length = lane < slice.live_lanes ? slice.width : NodeRows::long_row;
    while (length > 0 && length != NodeRows::long_row && is_past_end(length - 1)) --length;
    const Count in_window = position % View::window_nodes;
    to[position - in_window + view.lane_nodes[position]] = {static_cast<std::uint8_t>(in_window),
                                                            static_cast<std::uint8_t>(length)};
  });
  return places;
}

class SingleSlices final : public SweepOperator {
 public:
  SingleSlices(Device& device, const View& view, Buffer<float> values, std::size_t index_bytes)
      : device_(device), view_(view), values_(std::move(values)), index_bytes_(index_bytes) {}

  void sweep(const Sweep& sweep) const override { run_sweep(device_, view_, values_.data(), sweep); }
  std::size_t bytes() const override { return index_bytes_ + values_.bytes(); }

 private:
  Device& device_;
  View view_;
  Buffer<float> values_;
  std::size_t index_bytes_;
};

class Slices final : public StoredMatrix {
 public:
  Slices(Device& device, SlicePlan plan)
      : device_(device),
        plan_(std::move(plan)),
        block_(plan_.pattern.block),
        shape_(shape_of(plan_.pattern.csr)),
        nodes_(plan_.pattern.nodes()),
        blocks_(plan_.pattern.blocks()),
        pages_(list_pages(device, plan_.page_sets)),
        columns_(device, plan_.column_lines * View::lanes),
        values_(device, plan_.value_lines * View::lanes * plan_.pattern.stored()),
        long_rows_(LongRows::copied_from(device, plan_.pattern, std::move(plan_.long_rows))) {
    fill(device, std::exchange(plan_.pattern, {}), plan_, columns_.data(), values_.data());
  }

  Shape shape() const override { return shape_; }
  void apply(const Product& product) const override { run_product(device_, view(), product); }

  std::size_t bytes() const override {
    return plan_.slices.bytes() + plan_.lane_nodes.bytes() + pages_.bytes() + columns_.bytes() +
           values_.bytes() + long_rows_.bytes();
  }

  Layout layout() const override { return Layout::packed; }

  std::string detail() const override {
    return "slices" + describe_node_block(block_, shape_.is_complex) + ", " +
           std::to_string(std::lround(100 * (1 - plan_.wide_share()))) + "% with 16-bit columns" +
           long_rows_.detail();
  }

  int node_block() const override { return block_; }

  RowReader reader() const override {
    Buffer<NodeRows::SlicePlace> places = find_places(device_, view());
    const NodeRows rows = {.kind = NodeRows::Kind::slices,
                           .block = block_,
                           .is_complex = shape_.is_complex,
                           .nodes = nodes_,
                           .blocks = blocks_,
                           .slices = view(),
                           .places = places.data()};
    return {.rows = rows, .places = std::move(places)};
  }

  void refill(const CsrArrays& csr, const RowOrder& order) override {
    const NodeOrder nodes = order.by_nodes(device_, block_);
    const NodePattern pattern = nodes.applied_to({csr, block_});
    long_rows_ = LongRows::copied_from(
        device_, pattern, Buffer<Index>::copy_of(device_, long_rows_.view().rows, long_rows_.count()));
    fill(device_, pattern, plan_, columns_.data(), values_.data());
  }

  // Long rows have no kernel in single precision.
  std::unique_ptr<SweepOperator> in_single_precision(double scale) const override {
    if (long_rows_.count() > 0) return nullptr;
    return std::make_unique<SingleSlices>(device_, view(), narrow_values(device_, values_, scale),
                                          bytes() - values_.bytes());
  }

 private:
  View view() const {
    return {.block = block_,
            .is_complex = shape_.is_complex,
            .has_hubs_first = plan_.has_hubs_first,
            .rows = nodes_ * block_,
            .windows = plan_.slices.size() / View::window_slices,
            .lines = plan_.value_lines,
            .slices = plan_.slices.data(),
            .lane_nodes = plan_.lane_nodes.data(),
            .pages = pages_.data(),
            .columns = columns_.data(),
            .values = values_.data(),
            .long_rows = long_rows_.view()};
  }

  Device& device_;
  // Without its pattern, whose arrays do not last.
  SlicePlan plan_;
  int block_;
  Shape shape_;
  Index nodes_;
  Count blocks_;
  Buffer<Index> pages_;
  Buffer<std::uint16_t> columns_;
  Buffer<double> values_;
  LongRows long_rows_;
};

}  // namespace

std::unique_ptr<StoredMatrix> build_slices(Device& device, SlicePlan plan) {
  return std::make_unique<Slices>(device, std::move(plan));
}

}  // namespace headrace
