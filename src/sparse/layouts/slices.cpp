#include "sparse/layouts/slices.hpp"

#include <cmath>

#include "runtime/parallel.hpp"
#include "sparse/layouts/products.hpp"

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
    double* to = values + (block == 1 ? place : k * block * block * View::lanes + lane);
    for (int i = 0; i < block; ++i) {
      for (int j = 0; j < block; ++j, to += View::lanes)
        *to = is_entry ? pattern.value(row, source, i, j) : 0;
    }
  }
};

void fill(Device& device, const SlicePlan& plan, std::uint16_t* columns, double* values) {
  const NodePattern pattern = plan.pattern;
  const View::Slice* slices = plan.slices.data();
  const std::uint8_t* lane_nodes = plan.lane_nodes.data();
  const SlicePlan::PageSet* page_sets = plan.page_sets.data();
  const SharedNodes shared(device, pattern);

  for_each(device, shared.threads(plan.lane_nodes.size()), [=] HEADRACE_HD(Count thread) {
    const auto [position, part] = shared.share_of(thread);
    const View::Slice slice = slices[position / View::lanes];
    const Count window = position / View::window_nodes;
    const Count node = window * View::window_nodes + lane_nodes[position];
    const LaneWriter writer = {
        pattern,
        slice,
        page_sets + window,
        static_cast<int>(position % View::lanes),
        columns + Count{slice.first_column_line} * View::lanes,
        values + Count{slice.first_value_line} * View::lanes * pattern.block * pattern.block};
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

class Slices final : public StoredMatrix {
 public:
  Slices(Device& device, SlicePlan plan)
      : device_(device),
        block_(plan.pattern.block),
        has_hubs_first_(plan.has_hubs_first),
        lines_(plan.value_lines),
        wide_share_(plan.wide_share()),
        pages_(list_pages(device, plan.page_sets)),
        columns_(device, plan.column_lines * View::lanes),
        values_(device, plan.value_lines * View::lanes * block_ * block_),
        long_rows_(LongRows::copied_from(device, plan.pattern, std::move(plan.long_rows))) {
    fill(device, plan, columns_.data(), values_.data());
    slices_ = std::move(plan.slices);
    lane_nodes_ = std::move(plan.lane_nodes);
  }

  void multiply(const Product& product) const override {
    const View view = {.block = block_,
                       .has_hubs_first = has_hubs_first_,
                       .windows = slices_.size() / View::window_slices,
                       .lines = lines_,
                       .slices = slices_.data(),
                       .lane_nodes = lane_nodes_.data(),
                       .pages = pages_.data(),
                       .columns = columns_.data(),
                       .values = values_.data(),
                       .long_rows = long_rows_.view()};
    run_product(device_, view, product);
  }

  std::size_t bytes() const override {
    return slices_.bytes() + lane_nodes_.bytes() + pages_.bytes() + columns_.bytes() + values_.bytes() +
           long_rows_.bytes();
  }

  Layout layout() const override { return Layout::packed; }

  std::string detail() const override {
    return "slices" + describe_node_block(block_) + ", " +
           std::to_string(std::lround(100 * (1 - wide_share_))) + "% with 16-bit columns" +
           long_rows_.detail();
  }

 private:
  Device& device_;
  int block_;
  bool has_hubs_first_;
  Count lines_;
  double wide_share_;
  Buffer<View::Slice> slices_;
  Buffer<std::uint8_t> lane_nodes_;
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
