// The layouts as kernels see them. Each layout's own header describes it.
#pragma once

#include <cstdint>

#include "sparse/block_form.hpp"

namespace headrace {

struct LongRowsView {
  // A warp's work for a few memory latencies, so that no piece holds up the others.
  static constexpr int piece_length = 512;

  struct alignas(16) Piece {
    Count first;
    int length;
  };

  Count count = 0;
  Count piece_count = 0;
  const Index* rows = nullptr;
  const Count* first_pieces = nullptr;
  const Piece* pieces = nullptr;
  const Index* indices = nullptr;
  const double* values = nullptr;
  double* piece_sums = nullptr;
};

struct EllrtView {
  Index rows;
  // T, a power of two up to a warp.
  int threads_per_row;
  int block_threads;
  // From one step of all threads to the next: T times the rows, rounded up to whole warps.
  Count stride;
  Count entries;
  const Index* lengths;
  const Index* indices;
  const double* values;

  // Where a row's k-th entry is.
  HEADRACE_HD Count position(Count row, Index k) const {
    return k / threads_per_row * stride + row * threads_per_row + k % threads_per_row;
  }
};

// Stored value e of a node's block on this diagonal is values[first + e * stride + (codes ? codes[node] :
// node)], though the block may be the transpose of that. It is zero where the matrix has no entry, and may
// not exist where the column is out of range.
struct Diagonal {
  Count first;
  Index offset;
  bool is_transposed;
};

struct DiagonalsView {
  // A 27-point stencil fits.
  static constexpr int max_diagonals = 32;

  Index nodes;
  Index column_nodes;
  int block;
  int count;
  Count stride;
  const double* values;
  const std::uint8_t* codes;
  bool is_complex;
  Diagonal diagonals[max_diagonals];

  HEADRACE_HD int stored() const { return stored_values(block, is_complex); }

  // Where the values start that hold element (i, j).
  template <class Form>
  HEADRACE_HD Count start_of(const Diagonal& diagonal, int i, int j) const {
    return diagonal.first + (diagonal.is_transposed ? Form::place(j, i) : Form::place(i, j)) * stride;
  }

  // What would be stored at e, were the block not transposed. `own` is the values from the node's place on.
  template <class Form, class Real>
  HEADRACE_HD Real read(const Real* own, const Diagonal& diagonal, int e) const {
    const Real* place = own + start_of<Form>(diagonal, e / Form::side, e % Form::side);
#ifdef __CUDA_ARCH__
    const Real value = __ldg(place);
#else
    const Real value = *place;
#endif
    return Form::is_complex && e == 1 && diagonal.is_transposed ? -value : value;
  }
};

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
  bool is_complex;
  // Whether the matrix is square, with its most read columns first.
  bool has_hubs_first;
  Index rows;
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

  HEADRACE_HD int stored() const { return stored_values(block, is_complex); }

  // Where in a slice a lane's k-th column is. Without node blocks, lines are interleaved in pairs so that a
  // thread loads two entries at once, and its value is at the same place. With them, stored value e of the
  // block is at (k * stored() + e) * lanes + lane.
  HEADRACE_HD static int place(int k, int lane, int width, int block) {
    const bool is_paired = block == 1 && (k | 1) < width;
    return is_paired ? (k & ~1) * lanes + lane * 2 + (k & 1) : k * lanes + lane;
  }
};

}  // namespace headrace
