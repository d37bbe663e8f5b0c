// Reads a matrix back, node by node, from whichever layout holds it. So a preconditioner or an update needs
// no second copy of the matrix.
#pragma once

#include <cstdint>

#include "runtime/buffer.hpp"
#include "sparse/layouts/views.hpp"

namespace headrace {

// Padding is +0, so the packed layout stores an entry that is zero as -0.
HEADRACE_HD inline double as_packed(double value) { return value == 0 ? -0.0 : value; }
HEADRACE_HD inline bool is_padding(double packed) { return bits_of(packed) == 0; }

// Rows of dense blocks. A node's values are stored as CSR would store its rows, one after another.
struct BlockRows {
  const Count* offsets = nullptr;
  const Index* indices = nullptr;
  const double* values = nullptr;
};

struct NodeRows {
  enum class Kind { block_rows, diagonals, slices, ellrt };

  // Where a node is in its window, and how many blocks it has.
  struct SlicePlace {
    std::uint8_t position;
    std::uint8_t length;
  };
  static constexpr int long_row = 255;

  struct Row {
    Kind kind;
    Index node;
    // May count blocks that are absent.
    Index length;
    const double* values;
    const void* columns;
    // The lane and the width of a slice, or what divides a row's indices.
    int lane;
    int width;
    bool has_wide_columns;
    // Of its blocks, in plain rows.
    Count first = 0;
  };

  struct Block {
    // Negative where the block is absent.
    Index column;
    const double* values;
    Count row_step;
    Count column_step;
    // Among all blocks, for plain rows alone.
    Count place = 0;

    // A complex block has opposite steps, and is skew but for its diagonal.
    HEADRACE_HD double operator()(int i, int j) const {
      const Count step = i * row_step + j * column_step;
      const double value = values[step < 0 ? -step : step];
      return step < 0 ? -value : value;
    }
    // Quicker, for a block whose side is not 2.
    HEADRACE_HD double real(int i, int j) const { return values[i * row_step + j * column_step]; }
  };

  Kind kind = Kind::block_rows;
  int block = 1;
  // Whether diagonals or slices have complex blocks.
  bool is_complex = false;
  Index nodes = 0;
  // About how many there are in all.
  Count blocks = 0;

  BlockRows plain;
  // Whether the columns of plain rows rise.
  bool is_sorted = true;
  // For diagonals, in order of their offsets.
  const Diagonal* diagonals = nullptr;
  int diagonal_count = 0;
  Index column_nodes = 0;
  Count diagonal_stride = 0;
  const std::uint8_t* codes = nullptr;
  SlicesView slices{};
  const SlicePlace* places = nullptr;
  EllrtView ellrt{};

  HEADRACE_HD Count rows() const { return Count{nodes} * block; }

  HEADRACE_HD Row row(Count number) const {
    const auto node = static_cast<Index>(number);
    if (kind == Kind::block_rows) {
      const Count first = plain.offsets[node];
      const auto length = static_cast<Index>(plain.offsets[node + 1] - first);
      return {kind, node, length, plain.values + first * block * block, plain.indices + first, 0,
              1,    true, first};
    }
    if (kind == Kind::diagonals) {
      return {kind, node, diagonal_count, plain.values + (codes != nullptr ? codes[node] : node)};
    }
    if (kind == Kind::ellrt) return {kind, node, ellrt.lengths[node]};
    const SlicePlace place = places[node];
    if (place.length == long_row) return long_row_of(node);
    const SlicesView::Slice slice =
        slices.slices[node / SlicesView::window_nodes * SlicesView::window_slices +
                      place.position / SlicesView::lanes];
    return {kind,
            node,
            place.length,
            slices.values + Count{slice.first_value_line} * SlicesView::lanes * slices.stored(),
            slices.columns + Count{slice.first_column_line} * SlicesView::lanes,
            place.position % SlicesView::lanes,
            slice.width,
            slice.has_wide_columns};
  }

  // A row's blocks come in the order of the user's columns, though a reordered row starts at its diagonal.
  HEADRACE_HD Block at(const Row& row, Index k) const {
    const auto* wide_columns = static_cast<const Index*>(row.columns);
    if (row.kind == Kind::block_rows) {
      const Index column = row.width == 1 ? wide_columns[k] : wide_columns[k * block] / block;
      return {column, row.values + k * block, Count{row.length} * block, 1, row.first + k};
    }
    if (row.kind == Kind::diagonals) {
      const Diagonal diagonal = diagonals[k];
      const unsigned column = row.node + static_cast<unsigned>(diagonal.offset);
      const double* values = row.values + diagonal.first;
      const bool exists = column < static_cast<unsigned>(column_nodes) && !is_padding(*values);
      const Count far = (is_complex ? 1 : block) * diagonal_stride;
      const Count near = is_complex ? -far : diagonal_stride;
      return {exists ? static_cast<Index>(column) : -1, values, diagonal.is_transposed ? near : far,
              diagonal.is_transposed ? far : near};
    }
    if (row.kind == Kind::ellrt) {
      const Count position = ellrt.position(row.node, k);
      return {ellrt.indices[position], ellrt.values + position, 0, 0};
    }
    const int place = SlicesView::place(k, row.lane, row.width, block);
    const double* values =
        row.values + (block == 1 ? place : k * slices.stored() * SlicesView::lanes + row.lane);
    Index column = 0;
    if (row.has_wide_columns) {
      column = wide_columns[place];
    } else {
      const unsigned code = static_cast<const std::uint16_t*>(row.columns)[place];
      const Index* pages = slices.pages + row.node / SlicesView::window_nodes * SlicesView::window_pages;
      column = pages[code >> SlicesView::page_bits] + static_cast<Index>(code & SlicesView::page_mask);
    }
    if (is_complex) return {column, values, SlicesView::lanes, -SlicesView::lanes};
    return {column, values, block * SlicesView::lanes, SlicesView::lanes};
  }

  // Calls body(block) for the blocks first, first + step, and so on, that are present.
  template <class Body>
  [[gnu::flatten]] HEADRACE_HD void visit(const Row& row, int first, int step, const Body& body) const {
    const auto visit_as = [&](Kind known) {
      Row own = row;
      own.kind = known;
      for (Index k = first; k < own.length; k += step) {
        const Block entry = at(own, k);
        if (entry.column >= 0) body(entry);
      }
    };
#ifndef __CUDA_ARCH__
    // A CPU gains from a loop of its own for each of the kinds that it mostly has.
    if (row.kind == Kind::block_rows) return visit_as(Kind::block_rows);
    if (row.kind == Kind::diagonals) return visit_as(Kind::diagonals);
#endif
    visit_as(row.kind);
  }

 private:
  HEADRACE_HD Row long_row_of(Index node) const {
    const LongRowsView& rows = slices.long_rows;
    const Count i = first_where(0, rows.count, [&](Count other) { return rows.rows[other] >= node * block; });
    const Count first = rows.pieces[rows.first_pieces[i]].first;
    const LongRowsView::Piece last = rows.pieces[rows.first_pieces[i + 1] - 1];
    const auto length = static_cast<Index>(last.first + last.length - first) / block;
    return {Kind::block_rows, node, length, rows.values + first, rows.indices + first, 0, block, true};
  }
};

// NodeRows, with the small tables that they need. Valid until the matrix changes.
struct RowReader {
  NodeRows rows;
  Buffer<Diagonal> diagonals;
  Buffer<NodeRows::SlicePlace> places;
};

}  // namespace headrace
