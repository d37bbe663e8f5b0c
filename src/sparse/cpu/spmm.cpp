// All of a row's columns are in one vector register or two.
#include "runtime/cpu/threads.hpp"
#include "runtime/cpu/vectorized.hpp"
#include "sparse/spmm/rows.hpp"

namespace headrace::cpu {
namespace {

constexpr Count diagonal_piece_nodes = 256;
constexpr int rows_together = 4;

struct ColumnDots {
  double values[max_vectors] = {};

  void operator+=(const ColumnDots& other) {
    for (int c = 0; c < max_vectors; ++c) values[c] += other.values[c];
  }
};

// A row's columns as one vector, wherever it lies.
template <class Real, int Width>
struct Lanes {
  using Vector [[gnu::vector_size(Width * sizeof(Real)), gnu::aligned(alignof(Real)), gnu::may_alias]] = Real;

  static const Vector& at(const Real* all, Count row) { return reinterpret_cast<const Vector*>(all)[row]; }
  static Vector& at(Real* all, Count row) { return reinterpret_cast<Vector*>(all)[row]; }
};

template <class Form, class All, class Entry, class Real>
void add_block(const Entry& entry, const Real* x, typename All::Vector* sums) {
#pragma GCC unroll 9
  for (int e = 0; e < Form::side * Form::side; ++e) {
    const int i = e % Form::side;
    const int j = e / Form::side;
    sums[i] += Form::at(entry.values, i, j) * All::at(x, Count{entry.column} * Form::side + j);
  }
}

template <class All, class Pass>
void finish_row(const Pass& pass, Count row, typename All::Vector& sum, typename All::Vector& shares) {
  if constexpr (std::is_same_v<Pass, Product>) {
    if (pass.dot != nullptr) shares += All::at(pass.x, row) * sum;
  } else {
    sum *= pass.factor_of(row);
    if (pass.x_weight != 0) sum += pass.x_weight * All::at(pass.x, row);
    if (pass.b_weight != 0) sum += pass.b_weight * All::at(pass.b, row);
  }
  All::at(pass.y, row) = sum;
}

template <class Form, int Width, class Rows, class Pass>
void multiply_items(const Rows& rows, Range items, const Pass pass, ColumnDots& dots) {
  using All = Lanes<typename Pass::Real, Width>;
  typename All::Vector shares = {};
  for (Count item = items.first; item < items.last; ++item) {
    const auto row = rows.row(item);
    if (row.node < 0) continue;
    typename All::Vector sums[Form::side] = {};
    for (int k = 0; k < row.length; ++k)
      add_block<Form, All>(rows.template entry<Form>(row, k), pass.x, sums);
    for (int i = 0; i < Form::side; ++i)
      finish_row<All>(pass, Count{row.node} * Form::side + i, sums[i], shares);
  }
  for (int c = 0; c < Width; ++c) dots.values[c] = shares[c];
}

// Single entries, a few rows of a slice at a time. They share lines of the cache, and no sum waits for its
// own last term.
template <class Form, int Width, class Real, class Pass>
  requires(Form::side == 1)
void multiply_items(const spmm::SliceRows<Real>& rows, Range items, const Pass pass, ColumnDots& dots) {
  using All = Lanes<Real, Width>;
  typename All::Vector shares = {};
  for (Count item = items.first; item < items.last; item += rows_together) {
    const auto first = rows.row(item);
    if (first.node < 0) continue;
    typename All::Vector sums[rows_together] = {};
    for (int k = 0; k < first.length; ++k) {
      auto row = first;
#pragma GCC unroll 4
      for (int i = 0; i < rows_together; ++i, ++row.lane)
        add_block<Form, All>(rows.template entry<Form>(row, k), pass.x, sums + i);
    }
    for (int i = 0; i < rows_together; ++i) {
      const Index node = rows.row(item + i).node;
      if (node >= 0) finish_row<All>(pass, node, sums[i], shares);
    }
  }
  for (int c = 0; c < Width; ++c) dots.values[c] = shares[c];
}

// A diagonal at a time. A row's values lie in up to 288 arrays, which is more than a CPU prefetches from.
template <class Form, int Width, class Real, class Pass>
void multiply_items(const spmm::DiagonalRows<Real>& rows, Range nodes, const Pass pass, ColumnDots& dots) {
  using All = Lanes<Real, Width>;
  const DiagonalsView& view = rows.view;
  const std::uint8_t* codes = view.codes;
  alignas(64) Real room[diagonal_piece_nodes * Form::side * Width];
  const Count count = (nodes.last - nodes.first) * Form::side;
  std::fill_n(room, count * Width, Real{0});
  for (int k = 0; k < view.count; ++k) {
    const Diagonal diagonal = view.diagonals[k];
    const Count last = smaller(nodes.last, Count{view.column_nodes} - diagonal.offset);
    const Real* values[Form::stored];
    for (int e = 0; e < Form::stored; ++e)
      values[e] = rows.values + view.start_of<Form>(diagonal, e / Form::side, e % Form::side);
    for (Count node = larger<Count>(nodes.first, -diagonal.offset); node < last; ++node) {
      spmm::Entry<Real, Form> entry = {static_cast<Index>(node + diagonal.offset)};
      const Count place = codes != nullptr ? codes[node] : node;
#pragma GCC unroll 9
      for (int e = 0; e < Form::stored; ++e) entry.values[e] = values[e][place];
      if constexpr (Form::is_complex) entry.values[1] *= diagonal.is_transposed ? -1 : 1;
      typename All::Vector sums[Form::side];
      const Count own = (node - nodes.first) * Form::side;
      for (int i = 0; i < Form::side; ++i) sums[i] = All::at(room, own + i);
      add_block<Form, All>(entry, pass.x, sums);
      for (int i = 0; i < Form::side; ++i) All::at(room, own + i) = sums[i];
    }
  }
  typename All::Vector shares = {};
  for (Count row = 0; row < count; ++row)
    finish_row<All>(pass, nodes.first * Form::side + row, All::at(room, row), shares);
  for (int c = 0; c < Width; ++c) dots.values[c] = shares[c];
}

template <class AnyRows, class Pass>
ColumnDots multiply_any(const AnyRows& any, Range items, const Pass& pass) {
  static_assert(max_vectors == 8);
  ColumnDots dots;
  spmm::with_rows(any, [&]<class Form>(const auto& rows, Form /*form*/) {
    if (pass.width == 2) return multiply_items<Form, 2>(rows, items, pass, dots);
    if (pass.width == 4) return multiply_items<Form, 4>(rows, items, pass, dots);
    multiply_items<Form, 8>(rows, items, pass, dots);
  });
  return dots;
}

HEADRACE_VECTORIZED ColumnDots multiply_piece(const spmm::ProductRows& rows, Range items,
                                              const Product& pass) {
  return multiply_any(rows, items, pass);
}

HEADRACE_VECTORIZED ColumnDots multiply_piece(const spmm::SweepRows& rows, Range items, const Sweep& pass) {
  return multiply_any(rows, items, pass);
}

template <class AnyRows, class Pass>
ColumnDots multiply_all(Device& device, const AnyRows& any, const Pass& pass) {
  constexpr Count piece_entries = 4096;
  const auto [items, entries] =
      std::visit([](const auto& rows) { return std::pair(rows.items(), rows.entries()); }, any);
  const Count length =
      std::holds_alternative<spmm::DiagonalRows<typename Pass::Real>>(any)
          ? diagonal_piece_nodes
          : round_up(divide_up(piece_entries * items + 1, items + entries + 1), SlicesView::lanes);
  return sum_pieces<Pieces::uneven>(device, divide_up(items, length), (items + entries) * 2,
                                    [&, all = items](Count piece) {
                                      return multiply_piece(any, Range::of_piece(piece, length, all), pass);
                                    });
}

}  // namespace

void multiply_columns(Device& device, const spmm::ProductRows& rows, const Product& product) {
  const ColumnDots dots = multiply_all(device, rows, product);
  if (product.dot != nullptr) std::copy_n(dots.values, product.width, product.dot);
}

void multiply_columns(Device& device, const spmm::SweepRows& rows, const Sweep& sweep) {
  multiply_all(device, rows, sweep);
}

}  // namespace headrace::cpu
