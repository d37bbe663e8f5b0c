// A window at a time. A slice's lanes are independent sums of one length, so no branch is mispredicted.
#include "sparse/layouts/slices.hpp"

#include "sparse/cpu/product.hpp"

namespace headrace::cpu {
namespace {

using View = SlicesView;

Index decode(Index column, const Index* /*pages*/) { return column; }
Index decode(std::uint16_t code, const Index* pages) {
  return pages[code >> View::page_bits] + static_cast<Index>(code & View::page_mask);
}

template <int Block, bool IsCareful, class Column>
void sum_lanes(const double* __restrict values, const Column* __restrict columns, int width,
               const Index* pages, const double* __restrict x, double* __restrict sums) {
  std::fill_n(sums, View::lanes * Block, 0.0);
  int k = 0;
  if constexpr (Block == 1) {
    for (; k + 2 <= width; k += 2, values += 2 * View::lanes, columns += 2 * View::lanes) {
      for (int lane = 0; lane < View::lanes; ++lane) {
        sums[lane] += term<IsCareful>(values[2 * lane], x[decode(columns[2 * lane], pages)]) +
                      term<IsCareful>(values[2 * lane + 1], x[decode(columns[2 * lane + 1], pages)]);
      }
    }
  }
  for (; k < width; ++k, values += Block * Block * View::lanes, columns += View::lanes) {
    double gathered[Block][View::lanes];
    for (int lane = 0; lane < View::lanes; ++lane) {
      const double* node_x = x + decode(columns[lane], pages) * Block;
      for (int j = 0; j < Block; ++j) gathered[j][lane] = node_x[j];
    }
    for (int e = 0; e < Block * Block; ++e) {
      for (int lane = 0; lane < View::lanes; ++lane) {
        sums[e / Block * View::lanes + lane] +=
            term<IsCareful>(values[e * View::lanes + lane], gathered[e % Block][lane]);
      }
    }
  }
}

template <int Block, bool IsCareful>
void sum_slice(const View& matrix, const View::Slice& slice, const Index* pages, const double* x,
               double* sums) {
  const double* values = matrix.values + Count{slice.first_value_line} * View::lanes * Block * Block;
  const std::uint16_t* columns = matrix.columns + Count{slice.first_column_line} * View::lanes;
  if (slice.has_wide_columns) {
    sum_lanes<Block, IsCareful>(values, reinterpret_cast<const Index*>(columns), slice.width, pages, x, sums);
  } else {
    sum_lanes<Block, IsCareful>(values, columns, slice.width, pages, x, sums);
  }
}

template <int Block>
double multiply_slices(const View& matrix, Count window, const Product& product) {
  const Index* pages = matrix.pages + window * View::window_pages;
  double share = 0;
  for (Count s = window * View::window_slices; s < (window + 1) * View::window_slices; ++s) {
    const View::Slice slice = matrix.slices[s];
    alignas(64) double sums[View::lanes * Block];
    sum_slice<Block, false>(matrix, slice, pages, product.x, sums);
    if (has_nan(sums, View::lanes * Block)) sum_slice<Block, true>(matrix, slice, pages, product.x, sums);
    for (int lane = 0; lane < slice.live_lanes; ++lane) {
      const Count node = window * View::window_nodes + matrix.lane_nodes[s * View::lanes + lane];
      for (int i = 0; i < Block; ++i) share += product.finish(node * Block + i, sums[i * View::lanes + lane]);
    }
  }
  return share;
}

HEADRACE_VECTORIZED double multiply_window(const View& matrix, Count window, const Product& product) {
  return with_node_block(matrix.block,
                         [&](auto block) { return multiply_slices<block()>(matrix, window, product); });
}

}  // namespace

void multiply(Device& device, const SlicesView& matrix, const Product& product) {
  const Count work = matrix.lines * View::lanes * matrix.block * matrix.block;
  const double dot = sum_pieces<Pieces::uneven>(
      device, matrix.windows, work, [&](Count window) { return multiply_window(matrix, window, product); });
  finish_dot(product, dot + multiply_long_rows(device, matrix.long_rows, product));
}

}  // namespace headrace::cpu
