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

struct SlicesView {
  static constexpr int lanes = 32;
  static constexpr int window_nodes = 256;
  static constexpr int window_slices = window_nodes / lanes;
  static constexpr int page_bits = 11;
  static constexpr unsigned page_mask = (1U << page_bits) - 1;
  static constexpr int window_pages = 32;

  struct alignas(16) Slice {
    // In lines of 32 blocks, and in lines of 32 halves of a 32-bit column.
    std::uint32_t first_value_line;
    std::uint32_t first_column_line;
    std::uint16_t width;
    // The lanes from here on hold a long row, or nothing.
    std::uint16_t live_lanes;
    bool has_wide_columns;
  };

  int block;
  // Whether the matrix is square, with its most read columns first.
  bool has_hubs_first;
  Count windows;
  Count lines;
  const Slice* slices;
  // For each lane of each slice, its node's place in the window.
  const std::uint8_t* lane_nodes;
  // For each window, the first column of each of its pages.
  const Index* pages;
  const std::uint16_t* columns;
  const double* values;
  LongRowsView long_rows;

  // Where in a slice a lane's k-th column is. Without node blocks, lines are interleaved in pairs so that a
  // thread loads two entries at once, and its value is at the same place. With them, element e of the block
  // is at (k * block * block + e) * lanes + lane.
  HEADRACE_HD static int place(int k, int lane, int width, int block) {
    const bool is_paired = block == 1 && (k | 1) < width;
    return is_paired ? (k & ~1) * lanes + lane * 2 + (k & 1) : k * lanes + lane;
  }
};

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
