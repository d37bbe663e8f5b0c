// A window at a time. A slice's lanes are independent sums of one length, so no branch is mispredicted.
#include "sparse/layouts/slices.hpp"

#include <cstring>

#include "sparse/cpu/gather.hpp"
#include "sparse/cpu/product.hpp"

namespace headrace::cpu {
namespace {

using View = SlicesView;

// In values. The hardware stops prefetching at each page's end.
constexpr int prefetch_distance = 256;

// Finds a column's values of x. Each page's origin is shifted by its number, so that a code needs no masking.
template <class Real, int Block>
class Gather {
 public:
  Gather(const Real* x, const Index* pages) : x_(x) {
    for (int slot = 0; slot < View::window_pages; ++slot) {
      const Count origin = (Count{pages[slot]} - (slot << View::page_bits)) * Block;
      origins_[slot] = reinterpret_cast<std::uintptr_t>(x) + origin * sizeof(Real);
    }
  }

  const Real* at(Index column) const { return x_ + Count{column} * Block; }
  const Real* at(std::uint16_t code) const {
    const std::size_t wide = code;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an origin may lie outside x, where no pointer may.
    return reinterpret_cast<const Real*>(origins_[wide >> View::page_bits] + wide * Block * sizeof(Real));
  }

 private:
  const Real* x_;
  std::uintptr_t origins_[View::window_pages];
};

template <bool IsCareful, class Column>
void sum_lanes(const double* values, const Column* columns, int width, const Gather<double, 1>& x,
               double* sums) {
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

// A vector holds the pairs of two lanes.
template <bool IsCareful, class Column>
void sum_lanes(const float* values, const Column* columns, int width, const Gather<float, 1>& x,
               float* sums) {
  Four pair_sums[View::lanes / 2] = {};
  for (int k = 0; k + 2 <= width; k += 2, values += 2 * View::lanes, columns += 2 * View::lanes) {
#pragma GCC unroll 16
    for (int quad = 0; quad < View::lanes / 2; ++quad) {
      if (quad % 4 == 0) __builtin_prefetch(values + 4 * quad + 2 * prefetch_distance);
      Four value;
      std::memcpy(&value, values + 4 * quad, sizeof value);
      const auto [first, second] = read_pair(columns + 4 * quad);
      const auto [third, fourth] = read_pair(columns + 4 * quad + 2);
      pair_sums[quad] += value * Four{*x.at(first), *x.at(second), *x.at(third), *x.at(fourth)};
    }
  }
  for (int lane = 0; lane < View::lanes; ++lane) {
    sums[lane] = pair_sums[lane / 2][lane % 2 * 2] + pair_sums[lane / 2][lane % 2 * 2 + 1];
    if (width % 2 != 0) sums[lane] += values[lane] * *x.at(columns[lane]);
  }
}

template <bool IsCareful, class Form, class Column, class Real, int Block>
void sum_block_lanes(const Real* __restrict values, const Column* columns, int width,
                     const Gather<Real, Block>& x, Real* __restrict sums) {
  std::fill_n(sums, View::lanes * Block, Real{0});
  for (int k = 0; k < width; ++k, values += Form::stored * View::lanes, columns += View::lanes) {
    Real gathered[Block][View::lanes];
    for (int lane = 0; lane < View::lanes; ++lane) {
      for (int j = 0; j < Block; ++j) gathered[j][lane] = x.at(columns[lane])[j];
    }
    for (int i = 0; i < Block; ++i) {
#pragma omp simd
      for (int lane = 0; lane < View::lanes; ++lane) {
#pragma GCC unroll 3
        for (int j = 0; j < Block; ++j) {
          sums[i * View::lanes + lane] += term<IsCareful>(
              Form::with_sign(i, j, values[Form::place(i, j) * View::lanes + lane]), gathered[j][lane]);
        }
      }
    }
  }
}

template <bool IsCareful, class Form, class Real>
void sum_slice(const View& matrix, const Real* all_values, const View::Slice& slice,
               const Gather<Real, Form::side>& x, Real* sums) {
  const Real* values = all_values + Count{slice.first_value_line} * View::lanes * Form::stored;
  const std::uint16_t* narrow = matrix.columns + Count{slice.first_column_line} * View::lanes;
  const auto sum = [&](const auto* columns) {
    if constexpr (Form::side == 1) {
      sum_lanes<IsCareful>(values, columns, slice.width, x, sums);
    } else {
      sum_block_lanes<IsCareful, Form>(values, columns, slice.width, x, sums);
    }
  };
  if (slice.has_wide_columns) return sum(reinterpret_cast<const Index*>(narrow));
  sum(narrow);
}

// Pass is Product or Sweep.
template <class Form, class Pass, class Real = typename Pass::Real>
double multiply_slices(const View& matrix, const Real* values, Count window, const Pass& pass) {
  constexpr int side = Form::side;
  const Gather<Real, side> x(pass.x, matrix.pages + window * View::window_pages);
  double share = 0;
  for (Count s = window * View::window_slices; s < (window + 1) * View::window_slices; ++s) {
    const View::Slice slice = matrix.slices[s];
    alignas(64) Real sums[View::lanes * side];
    sum_slice<false, Form>(matrix, values, slice, x, sums);
    if constexpr (std::is_same_v<Pass, Product>) {
      if (has_nan(sums, View::lanes * side)) sum_slice<true, Form>(matrix, values, slice, x, sums);
    }
    for (int lane = 0; lane < slice.live_lanes; ++lane) {
      const Count node = window * View::window_nodes + matrix.lane_nodes[s * View::lanes + lane];
      for (int i = 0; i < side; ++i) share += pass.finish(node * side + i, sums[i * View::lanes + lane]);
    }
  }
  return share;
}

template <class Pass>
double multiply_any_form(const View& matrix, const typename Pass::Real* values, Count window,
                         const Pass pass) {
  return with_block_form(
      matrix, [&]<class Form>(Form /*form*/) { return multiply_slices<Form>(matrix, values, window, pass); });
}

HEADRACE_VECTORIZED double multiply_window(const View& matrix, Count window, const Product& product) {
  return multiply_any_form(matrix, matrix.values, window, product);
}

HEADRACE_VECTORIZED void sweep_window(const View& matrix, const float* values, Count window,
                                      const Sweep& sweep) {
  multiply_any_form(matrix, values, window, sweep);
}

Count work_of(const View& matrix) { return matrix.lines * View::lanes * matrix.block * matrix.block; }

}  // namespace

void multiply(Device& device, const SlicesView& matrix, const Product& product) {
  const double dot = sum_pieces<Pieces::uneven>(device, matrix.windows, work_of(matrix), [&](Count window) {
    return multiply_window(matrix, window, product);
  });
  finish_dot(product, dot + multiply_long_rows(device, matrix.long_rows, product));
}

void sweep(Device& device, const SlicesView& matrix, const float* values, const Sweep& sweep) {
  for_pieces<Pieces::uneven>(device, matrix.windows, work_of(matrix),
                             [&](Count window) { sweep_window(matrix, values, window, sweep); });
}

}  // namespace headrace::cpu
