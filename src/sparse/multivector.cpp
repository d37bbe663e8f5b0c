#include "sparse/multivector.hpp"

#include <algorithm>
#include <bit>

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
