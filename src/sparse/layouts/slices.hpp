// The packed layout of a matrix with no regular pattern.
//
// The nodes are taken in windows of 256, and each window is sorted by row length and cut into slices of 32,
// one node a lane. A slice is padded with zeros to its longest row, and stored line by line, a line being one
// entry of every lane. A window's columns mostly fall into a few pages of 2048, so a column is 16 bits: 5
// pick a page from the window's table and 11 the place in it. A window with more pages has 32-bit columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "sparse/layouts/key_set.hpp"
#include "sparse/layouts/long_rows.hpp"
#include "sparse/node_pattern.hpp"
#include "sparse/operator.hpp"

namespace headrace {

// All of the layout but its entries: cheap enough to make for two orderings and keep the better.
struct SlicePlan {
  // The key is the page plus one, and its slot is the top of a column's code.
  using PageSet = KeySet<SlicesView::window_pages>;

  NodePattern pattern;
  Buffer<SlicesView::Slice> slices;
  Buffer<std::uint8_t> lane_nodes;
  Buffer<PageSet> page_sets;
  Buffer<Index> long_rows;
  Count value_lines = 0;
  Count column_lines = 0;
  bool has_hubs_first = false;

  // The share of the lines that have 32-bit columns: a measure of how scattered the reads of x are.
  double wide_share() const {
    return value_lines == 0 ? 0 : static_cast<double>(column_lines) / value_lines - 1;
  }
};

SlicePlan plan_slices(Device& device, const NodePattern& pattern);
std::unique_ptr<StoredMatrix> build_slices(Device& device, SlicePlan plan);

}  // namespace headrace
