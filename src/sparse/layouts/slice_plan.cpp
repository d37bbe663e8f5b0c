// Sorts each window's rows into slices, and finds its pages.
#include <algorithm>
#include <limits>

#include "runtime/parallel.hpp"
#include "sparse/layouts/slices.hpp"

namespace headrace {
namespace {

using View = SlicesView;

// A row is split off when it is this many times the mean, which bounds a slice's padding, ...
constexpr Count long_row_factor = 4;
// ... though never when it is too short to occupy the warp that it would get, ...
constexpr Count shortest_long_row = 32;
// ... and always when its length does not fit the 8 bits of a sort key.
constexpr Count longest_sliced_row = 254;

// A node's length plus one, or zero where it is long or absent, above its place in the window counted from
// the end. Keys are distinct within a window, and the larger sorts first.
HEADRACE_HD int length_in(std::uint16_t key) { return (key >> 8) - 1; }

Buffer<std::uint16_t> make_sort_keys(Device& device, const NodePattern& pattern, Count windows) {
  const Count mean = divide_up(pattern.blocks(), std::max(pattern.nodes(), 1));
  const Count longest = std::clamp(long_row_factor * mean, shortest_long_row, longest_sliced_row);
  Buffer<std::uint16_t> keys(device, windows * View::window_nodes);
  auto* to = keys.data();
  for_each(device, keys.size(), [=] HEADRACE_HD(Count node) {
    const Count length = node < pattern.nodes() ? pattern.row(node).length : longest + 1;
    const Count rank = length <= longest ? length + 1 : 0;
    to[node] = static_cast<std::uint16_t>(rank << 8 | (View::window_nodes - 1 - node % View::window_nodes));
  });
  return keys;
}

Buffer<std::uint8_t> sort_windows(Device& device, const Buffer<std::uint16_t>& keys) {
  Buffer<std::uint8_t> lane_nodes(device, keys.size());
  const auto* key = keys.data();
  auto* to = lane_nodes.data();
  for_each(device, keys.size(), [=] HEADRACE_HD(Count node) {
    const Count first = node - node % View::window_nodes;
    const std::uint16_t own = key[node];
    std::uint16_t ahead = 0;
    for (int other = 0; other < View::window_nodes; ++other) ahead += key[first + other] > own ? 1 : 0;
    to[first + ahead] = static_cast<std::uint8_t>(node - first);
  });
  return lane_nodes;
}

Buffer<SlicePlan::PageSet> find_pages(Device& device, const NodePattern& pattern,
                                      const Buffer<std::uint16_t>& keys) {
  auto sets = Buffer<SlicePlan::PageSet>::zeros(device, keys.size() / View::window_nodes);
  const auto* key = keys.data();
  auto* all = sets.data();
  for_each(device, pattern.nodes(), [=] HEADRACE_HD(Count node) {
    SlicePlan::PageSet& set = all[node / View::window_nodes];
    const NodePattern::Row row = pattern.row(node);
    const int length = length_in(key[node]);
    Index last_page = -1;
    for (int k = 0; k < length; ++k) {
      const Index page = pattern.column(row, k) >> View::page_bits;
      if (page != last_page && (set.has_overflowed() || set.insert(page + 1).slot < 0)) return;
      last_page = page;
    }
  });
  return sets;
}

void size_slices(Device& device, const Buffer<std::uint16_t>& keys, SlicePlan& plan) {
  const Count count = keys.size() / View::lanes;
  plan.slices = {device, count};
  Buffer<Count> value_line_buffer(device, count + 1);
  Buffer<Count> column_line_buffer(device, count + 1);
  View::Slice* slices = plan.slices.data();
  Count* value_lines = value_line_buffer.data();
  Count* column_lines = column_line_buffer.data();

  const auto* key = keys.data();
  const auto* lane_nodes = plan.lane_nodes.data();
  const auto* sets = plan.page_sets.data();
  for_each(device, count, [=] HEADRACE_HD(Count slice) {
    const Count window = slice / View::window_slices;
    const auto length_of = [&](Count lane) {
      return length_in(key[window * View::window_nodes + lane_nodes[slice * View::lanes + lane]]);
    };
    const int width = larger(length_of(0), 0);
    const Count live = first_where(0, View::lanes, [&](Count lane) { return length_of(lane) < 0; });
    const bool is_wide = sets[window].overflowed != 0;
    slices[slice] = {0, 0, static_cast<std::uint16_t>(width), static_cast<std::uint16_t>(live), is_wide};
    value_lines[slice] = width;
    column_lines[slice] = is_wide ? 2 * width : width;
  });

  plan.value_lines = lengths_to_offsets(device, value_line_buffer);
  plan.column_lines = lengths_to_offsets(device, column_line_buffer);
  if (plan.column_lines > std::numeric_limits<std::uint32_t>::max()) {
    throw InputError("the layout packed holds at most 68 billion entries; use the layout csr");
  }
  for_each(device, count, [=] HEADRACE_HD(Count slice) {
    slices[slice].first_value_line = static_cast<std::uint32_t>(value_lines[slice]);
    slices[slice].first_column_line = static_cast<std::uint32_t>(column_lines[slice]);
  });
}

}  // namespace

SlicePlan plan_slices(Device& device, const NodePattern& pattern) {
  const auto keys = make_sort_keys(device, pattern, divide_up(pattern.nodes(), View::window_nodes));
  SlicePlan plan = {.pattern = pattern};
  plan.lane_nodes = sort_windows(device, keys);
  plan.page_sets = find_pages(device, pattern, keys);
  const auto* key = keys.data();
  plan.long_rows = list_where(device, pattern.csr.rows, [=] HEADRACE_HD(Count row) {
    return length_in(key[pattern.node_of(static_cast<Index>(row))]) < 0;
  });
  size_slices(device, keys, plan);
  return plan;
}

}  // namespace headrace
