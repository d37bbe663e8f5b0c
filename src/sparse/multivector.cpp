#include "sparse/multivector.hpp"

#include <algorithm>
#include <bit>

#include "runtime/parallel.hpp"
#include "runtime/stream_columns.hpp"

namespace headrace {
namespace {

struct LoadColumns {
  static constexpr int sums = 0;
  const double* columns[max_vectors];
  double* all;
  const double* own;

  HEADRACE_HD bool begin(int column) {
    for (int c = 0; c < max_vectors; ++c) own = c == column ? columns[c] : own;
    return true;
  }
  HEADRACE_HD void operator()(Count row, Count at, double* /*sums*/) const {
    all[at] = own != nullptr ? own[row] : 0;
  }
};

struct StoreColumns {
  static constexpr int sums = 0;
  double* columns[max_vectors];
  const double* all;
  double* own;

  HEADRACE_HD bool begin(int column) {
    for (int c = 0; c < max_vectors; ++c) own = c == column ? columns[c] : own;
    return own != nullptr;
  }
  HEADRACE_HD void operator()(Count row, Count at, double* /*sums*/) const { own[row] = all[at]; }
};

struct Dots {
  static constexpr int sums = 1;
  Product product;

  HEADRACE_HD bool begin(int /*column*/) const { return !product.is_skipped(); }
  HEADRACE_HD void operator()(Count /*row*/, Count at, double* dot) const {
    *dot += product.x[at] * product.y[at];
  }
};

struct MoveRows {
  const Index* user_rows;
  int width_bits;
  const double* from;
  double* to;
  bool is_to_user;

  HEADRACE_HD void operator()(Count at) const {
    const Count row = at >> width_bits;
    const Count users = at + (user_rows[row] - row) * (1 << width_bits);
    to[is_to_user ? users : at] = from[is_to_user ? at : users];
  }
};

}  // namespace

int width_for(std::size_t count) { return static_cast<int>(std::bit_ceil(count)); }

void load_columns(Device& device, Extent extent, std::span<const double* const> columns, double* all) {
  LoadColumns step = {{}, all, nullptr};
  std::ranges::copy(columns, step.columns);
  stream_columns(device, extent, step);
}

void store_columns(Device& device, Extent extent, const double* all, std::span<double* const> columns) {
  StoreColumns step = {{}, all, nullptr};
  std::ranges::copy(columns, step.columns);
  stream_columns(device, extent, step);
}

SeparateVectors::SeparateVectors(Device& device, Count rows, std::size_t count) {
  for (std::size_t c = 0; c < count; ++c) columns_.push_back(buffers_.emplace_back(device, rows).data());
}

void add_dots(Device& device, Count rows, const Product& product) {
  if (product.dot != nullptr) stream_columns(device, {rows, product.width}, Dots{product}, product.dot);
}

void apply_in_users_order(Device& device, const LinearOperator& a, const Index* user_rows,
                          const Product& product) {
  if (user_rows == nullptr) return a.apply(product);
  const Extent extent = {a.shape().rows, product.width};
  const Multivector own(device, extent);
  const int bits = std::countr_zero(static_cast<unsigned>(product.width));
  const auto move = [&](const double* from, double* to, bool is_back) {
    for_each(device, extent.size(), MoveRows{user_rows, bits, from, to, is_back});
  };
  // y holds x in the operator's order until it is needed for the result.
  move(product.x, product.y, false);
  a.apply({.x = product.y, .y = own.data(), .width = product.width});
  move(own.data(), product.y, true);
}

void apply_to_each(Device& device, const LinearOperator& a, std::span<const double* const> x,
                   std::span<double* const> y) {
  if (x.size() == 1) return a.apply({x[0], y[0]});
  const int width = width_for(x.size());
  const Multivector all_x(device, {a.shape().columns, width});
  const Multivector all_y(device, {a.shape().rows, width});
  all_x.load(x);
  a.apply({.x = all_x.data(), .y = all_y.data(), .width = width});
  all_y.store(y);
}

}  // namespace headrace
