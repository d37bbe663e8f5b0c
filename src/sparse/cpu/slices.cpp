// A window at a time. A slice's lanes are independent sums of one length, so no branch is mispredicted.
#include "sparse/layouts/slices.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "sparse/cpu/product.hpp"

namespace headrace::cpu {
namespace {

using View = SlicesView;

// In values. The hardware stops prefetching at each page's end.
constexpr int prefetch_distance = 256;

// Finds a column's values of x. Each page's origin is shifted by its number, so that a code needs no masking.
template <int Block>
class Gather {
 public:
  Gather(const double* x, const Index* pages) : x_(x) {
    for (int slot = 0; slot < View::window_pages; ++slot) {
      const Count origin = (Count{pages[slot]} - (slot << View::page_bits)) * Block;
      origins_[slot] = reinterpret_cast<std::uintptr_t>(x) + origin * sizeof(double);
    }
  }

  const double* at(Index column) const { return x_ + Count{column} * Block; }
  const double* at(std::uint16_t code) const {
    const std::size_t wide = code;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an origin may lie outside x, where no pointer may.
    return reinterpret_cast<const double*>(origins_[wide >> View::page_bits] + wide * Block * sizeof(double));
  }

 private:
  const double* x_;
  std::uintptr_t origins_[View::window_pages];
};

// Two lanes' worth of a line. Gather instructions are slower than plain loads on many CPUs, and wider vectors
// would spend more on assembling x than they save.
using Two [[gnu::vector_size(16)]] = double;

// In one load, since loads are what the loop below runs out of.
template <class Column>
std::pair<Column, Column> read_pair(const Column* columns) {
  static_assert(std::endian::native == std::endian::little);
  std::conditional_t<sizeof(Column) == 2, std::uint32_t, std::uint64_t> both = 0;
  std::memcpy(&both, columns, sizeof both);
  return {static_cast<Column>(both), static_cast<Column>(both >> 8 * sizeof(Column))};
}

template <bool IsCareful, class Column>
void sum_lanes(const double* values, const Column* columns, int width, const Gather<1>& x, double* sums) {
  Two pair_sums[View::lanes] = {};
  for (int k = 0; k + 2 <= width; k += 2, values += 2 * View::lanes, columns += 2 * View::lanes) {
#pragma GCC unroll 32
    for (int lane = 0; lane < View::lanes; ++lane) {
      if (lane % 4 == 0) __builtin_prefetch(values + 2 * lane + prefetch_distance);
      Two value;
      std::memcpy(&value, values + 2 * lane, sizeof value);
      const auto [first, second] = read_pair(columns + 2 * lane);
      const Two factor = {*x.at(first), *x.at(second)};
      pair_sums[lane] +=
          IsCareful ? Two{term<true>(value[0], factor[0]), term<true>(value[1], factor[1])} : value * factor;
    }
  }
  for (int lane = 0; lane < View::lanes; ++lane) sums[lane] = pair_sums[lane][0] + pair_sums[lane][1];
  if (width % 2 == 0) return;
  for (int lane = 0; lane < View::lanes; ++lane)
    sums[lane] += term<IsCareful>(values[lane], *x.at(columns[lane]));
}

template <bool IsCareful, class Column, int Block>
  requires(Block > 1)
void sum_lanes(const double* __restrict values, const Column* columns, int width, const Gather<Block>& x,
               double* __restrict sums) {
  std::fill_n(sums, View::lanes * Block, 0.0);
  for (int k = 0; k < width; ++k, values += Block * Block * View::lanes, columns += View::lanes) {
    double gathered[Block][View::lanes];
    for (int lane = 0; lane < View::lanes; ++lane) {
      for (int j = 0; j < Block; ++j) gathered[j][lane] = x.at(columns[lane])[j];
    }
    for (int i = 0; i < Block; ++i) {
#pragma omp simd
      for (int lane = 0; lane < View::lanes; ++lane) {
#pragma GCC unroll 3
        for (int j = 0; j < Block; ++j) {
          sums[i * View::lanes + lane] +=
              term<IsCareful>(values[(i * Block + j) * View::lanes + lane], gathered[j][lane]);
        }
      }
    }
  }
}

template <bool IsCareful, int Block>
void sum_slice(const View& matrix, const View::Slice& slice, const Gather<Block>& x, double* sums) {
  const double* values = matrix.values + Count{slice.first_value_line} * View::lanes * Block * Block;
  const std::uint16_t* columns = matrix.columns + Count{slice.first_column_line} * View::lanes;
  if (slice.has_wide_columns) {
    sum_lanes<IsCareful>(values, reinterpret_cast<const Index*>(columns), slice.width, x, sums);
  } else {
    sum_lanes<IsCareful>(values, columns, slice.width, x, sums);
  }
}

template <int Block>
double multiply_slices(const View& matrix, Count window, const Product& product) {
  const Gather<Block> x(product.x, matrix.pages + window * View::window_pages);
  double share = 0;
  for (Count s = window * View::window_slices; s < (window + 1) * View::window_slices; ++s) {
    const View::Slice slice = matrix.slices[s];
    alignas(64) double sums[View::lanes * Block];
    sum_slice<false>(matrix, slice, x, sums);
    if (has_nan(sums, View::lanes * Block)) sum_slice<true>(matrix, slice, x, sums);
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
  const double dot = sum_pieces<Pieces::uneven>(device, matrix.windows, work, [&](Count window) {
    return for_each_vector(product, [&](const Product& one) { return multiply_window(matrix, window, one); });
  });
  finish_dot(product, dot + multiply_long_rows(device, matrix.long_rows, product));
}

}  // namespace headrace::cpu
