// Each layout's rows as the product with a multivector (SpMM) reads them. One kernel for each chip serves
// all.
//
// A source has `items`, each of which is a node's row. row(item) finds it, and entry<Form>(row, k) gives its
// k-th block. From the row's length on, and where a block is absent, that is zero in some valid column.
#pragma once

#include <variant>

#include "sparse/layouts/csr.hpp"
#include "sparse/layouts/views.hpp"
#include "sparse/plain_sweep.hpp"

namespace headrace::spmm {

template <class Real, class Form>
struct Entry {
  Index column = 0;
  Real values[Form::stored] = {};
};

// What a product reads once is evicted first, which leaves a GPU's caches to the vectors.
template <class T>
HEADRACE_HD T streamed(const T* place) {
#ifdef __CUDA_ARCH__
  return __ldcs(place);
#else
  return *place;
#endif
}

struct Row {
  // Negative where the item has none.
  Index node = -1;
  int length = 0;
  Count first = 0;
};

template <class Real>
struct DiagonalRows {
  static constexpr bool has_forms = true;
  DiagonalsView view;
  const Real* values;

  HEADRACE_HD Count items() const { return view.nodes; }
  Count entries() const { return items() * view.count; }

  HEADRACE_HD Row row(Count item) const {
    return {static_cast<Index>(item), view.count, view.codes != nullptr ? view.codes[item] : item};
  }

  template <class Form>
  HEADRACE_HD Entry<Real, Form> entry(const Row& row, int k) const {
    Entry<Real, Form> entry;
    const Diagonal& diagonal = view.diagonals[k];
    const unsigned column = row.node + static_cast<unsigned>(diagonal.offset);
    const bool exists = k < row.length && column < static_cast<unsigned>(view.column_nodes);
    entry.column = exists ? static_cast<Index>(column) : 0;
    for (int e = 0; e < Form::stored; ++e)
      entry.values[e] = exists ? view.read<Form>(values + row.first, diagonal, e) : 0;
    return entry;
  }
};

template <class Real>
struct SliceRows {
  static constexpr bool has_forms = true;
  using View = SlicesView;
  View view;
  const Real* values;

  struct SliceRow : Row {
    const std::uint16_t* columns = nullptr;
    // Null where the columns are wide.
    const Index* pages = nullptr;
    int lane = 0;
  };

  HEADRACE_HD Count items() const { return view.windows * View::window_nodes; }
  Count entries() const { return view.lines * View::lanes; }

  HEADRACE_HD SliceRow row(Count item) const {
    const View::Slice slice = view.slices[item / View::lanes];
    const Count window = item / View::window_nodes;
    const auto lane = static_cast<int>(item % View::lanes);
    const auto node = static_cast<Index>(window * View::window_nodes + view.lane_nodes[item]);
    return {{lane < slice.live_lanes ? node : -1, slice.width, slice.first_value_line},
            view.columns + Count{slice.first_column_line} * View::lanes,
            slice.has_wide_columns ? nullptr : view.pages + window * View::window_pages,
            lane};
  }

  template <class Form>
  HEADRACE_HD Entry<Real, Form> entry(const SliceRow& row, int k) const {
    Entry<Real, Form> entry;
    const bool exists = k < row.length;
    const int place = View::place(k, row.lane, row.length, Form::side);
    const Real* own = values + row.first * (View::lanes * Form::stored) +
                      (Form::side == 1 ? place : k * Form::stored * View::lanes + row.lane);
    for (int e = 0; e < Form::stored; ++e) entry.values[e] = exists ? streamed(own + e * View::lanes) : 0;
    if (row.pages == nullptr) {
      entry.column = exists ? streamed(reinterpret_cast<const Index*>(row.columns) + place) : 0;
    } else {
      const unsigned code = exists ? streamed(row.columns + place) : 0;
      entry.column = row.pages[code >> View::page_bits] + static_cast<Index>(code & View::page_mask);
    }
    return entry;
  }
};

// For rows of single entries in two arrays.
struct ListedEntries {
  static constexpr bool has_forms = false;
  const Index* indices;
  const double* values;

  template <class Form>
  HEADRACE_HD Entry<double, Form> entry(const Row& row, int k) const {
    return {k < row.length ? indices[row.first + k] : 0, {k < row.length ? values[row.first + k] : 0}};
  }
};

// Without those that are too long for a tile, which are among its long rows.
struct CsrRows : ListedEntries {
  CsrArrays csr;

  HEADRACE_HD Count items() const { return csr.rows; }
  Count entries() const { return csr.entries; }

  HEADRACE_HD Row row(Count item) const {
    if (csr.length(item) > TiledCsrView::tile_capacity) return {};
    return {static_cast<Index>(item), static_cast<int>(csr.length(item)), csr.offsets[item]};
  }
};

// Each piece of a long row, as a row of its own.
struct PieceRows : ListedEntries {
  LongRowsView view;

  HEADRACE_HD Count items() const { return view.piece_count; }
  Count entries() const { return items() * LongRowsView::piece_length / 2; }

  HEADRACE_HD Row row(Count item) const {
    return {static_cast<Index>(item), view.pieces[item].length, view.pieces[item].first};
  }
};

// Each long row, as a 1 for each of its pieces.
struct PieceSumRows {
  static constexpr bool has_forms = false;
  LongRowsView view;

  HEADRACE_HD Count items() const { return view.count; }
  Count entries() const { return view.piece_count; }

  HEADRACE_HD Row row(Count item) const {
    const Count first = view.first_pieces[item];
    return {view.rows[item], static_cast<int>(view.first_pieces[item + 1] - first), first};
  }

  template <class Form>
  HEADRACE_HD Entry<double, Form> entry(const Row& row, int k) const {
    return {k < row.length ? static_cast<Index>(row.first + k) : 0, {k < row.length ? 1.0 : 0.0}};
  }
};

struct EllrtRows {
  static constexpr bool has_forms = false;
  EllrtView view;

  HEADRACE_HD Count items() const { return view.rows; }
  Count entries() const { return view.entries; }

  HEADRACE_HD Row row(Count item) const { return {static_cast<Index>(item), view.lengths[item]}; }

  template <class Form>
  HEADRACE_HD Entry<double, Form> entry(const Row& row, int k) const {
    if (k >= row.length) return {};
    const Count position = view.position(row.node, k);
    return {view.indices[position], {view.values[position]}};
  }
};

// An item is a row of single unknowns, whatever the blocks. Columns is their count, or 0 for any.
template <int Columns>
struct UnknownRows {
  static constexpr bool has_forms = false;
  PlainRowsView view;

  struct UnknownRow : Row {
    Count first_block = 0;
  };

  HEADRACE_HD int columns() const { return Columns != 0 ? Columns : view.block_columns; }
  HEADRACE_HD Count items() const { return Count{view.nodes} * view.block_rows; }
  Count entries() const { return view.value_count(); }

  HEADRACE_HD UnknownRow row(Count item) const {
    const auto unknown = static_cast<Index>(item);
    const Index node = view.block_rows == 1 ? unknown : unknown / view.block_rows;
    const Count first = view.first(node);
    const auto length = static_cast<int>(view.first(node + 1) - first) * columns();
    return {{unknown, length,
             first * view.block_rows * columns() + Count{unknown - node * view.block_rows} * length},
            first};
  }

  // An absent block's values are zero.
  template <class Form>
  HEADRACE_HD Entry<float, Form> entry(const UnknownRow& row, int k) const {
    const bool exists = k < row.length;
    const int block = k / columns();
    const Index node = exists ? view.indices[row.first_block + block] >> view.index_shift : -1;
    return {node >= 0 ? (node - block) * columns() + k : 0, {exists ? view.values[row.first + k] : 0}};
  }
};

using ProductRows =
    std::variant<DiagonalRows<double>, SliceRows<double>, CsrRows, PieceRows, PieceSumRows, EllrtRows>;
using SweepRows = std::variant<DiagonalRows<float>, SliceRows<float>, UnknownRows<1>, UnknownRows<3>,
                               UnknownRows<6>, UnknownRows<0>>;

// Calls body(rows, form) for the source that the variant holds.
template <class AnyRows, class Body>
void with_rows(const AnyRows& any, const Body& body) {
  std::visit(
      [&]<class Rows>(const Rows& rows) {
        if constexpr (Rows::has_forms) {
          with_block_form(rows.view, [&](auto form) { body(rows, form); });
        } else {
          body(rows, BlockForm<1>{});
        }
      },
      any);
}

}  // namespace headrace::spmm

namespace headrace::cpu {
void multiply_columns(Device& device, const spmm::ProductRows& rows, const Product& product);
void multiply_columns(Device& device, const spmm::SweepRows& rows, const Sweep& sweep);
}  // namespace headrace::cpu

namespace headrace::gpu {
void multiply_columns(Device& device, const spmm::ProductRows& rows, const Product& product);
void multiply_columns(Device& device, const spmm::SweepRows& rows, const Sweep& sweep);
}  // namespace headrace::gpu
