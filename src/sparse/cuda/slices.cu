// A warp to each slice, and eight to a window. Each lane holds one of the window's pages, and lends it to
// the others by a shuffle.
#include <type_traits>

#include "sparse/cuda/product.cuh"
#include "sparse/layouts/slices.hpp"

namespace headrace::gpu {
namespace {

using View = SlicesView;

// The scalar kernel needs 64 registers for four pairs in flight. Fewer pairs with more threads, or more with
// fewer, both measured slower. With node blocks, two of them are as many bytes.
constexpr int pairs_in_flight = 4;
template <class Form>
constexpr int node_blocks_in_flight = Form::is_complex ? 4 : 2;

// How a kernel reads x, and the shape of block that suits it.
template <class Pass, class Form>
struct PlainVector {
  using Real = typename Pass::Real;
  static constexpr int block_threads = View::window_nodes;
  static constexpr int resident_blocks = blocks_that_fit(
      sizeof(Real) == sizeof(float) ? (Form::side == 1 ? 6 : 4) : (Form::side == 1 ? 4 : 3), block_threads);

  __device__ PlainVector(const Pass& pass, Index /*hub_columns*/) : x(pass.x) {}
  __device__ Real operator[](Index column) const { return x[column]; }

  const Real* x;
};

// A graph's product is bound by how many scattered reads the second-level cache serves. Its hubs come first,
// so one block to a multiprocessor keeps the start of x in shared memory and spares the cache those reads.
struct VectorWithHubs {
  using Real = double;
  static constexpr int block_threads = 4 * View::window_nodes;
  static constexpr int resident_blocks = 1;
  // The rest stays first-level cache, which holds the loads in flight.
  static constexpr double share_of_shared_memory = 0.85;

  __device__ VectorWithHubs(const Product& product, Index hub_columns)
      : x(product.x), hub_columns(hub_columns) {
    for (Index i = threadIdx.x; i < hub_columns; i += block_threads) hubs()[i] = x[i];
    __syncthreads();
  }
  __device__ double operator[](Index column) const { return (column < hub_columns ? hubs() : x)[column]; }

  __device__ static double* hubs() {
    extern __shared__ double storage[];
    return storage;
  }

  const double* x;
  Index hub_columns;
};

// What a lane needs before it can start on a slice.
struct Lane {
  View::Slice slice;
  Index page;
  unsigned node;
};

__device__ __forceinline__ Lane read_lane(const View& matrix, Count window, unsigned slice_in_window) {
  const unsigned lane = threadIdx.x % warp_size;
  const Count slice = window * View::window_slices + slice_in_window;
  return {matrix.slices[slice], __ldg(matrix.pages + window * View::window_pages + lane),
          read_once(matrix.lane_nodes + slice * View::lanes + lane)};
}

// Column is std::uint16_t or Index. The whole warp calls this.
template <class Column>
__device__ __forceinline__ Index decode(unsigned stored, Index page) {
  if constexpr (sizeof(Column) == sizeof(Index)) {
    return static_cast<Index>(stored);
  } else {
    return __shfl_sync(whole_warp, page, stored >> View::page_bits) + (stored & View::page_mask);
  }
}

__device__ __forceinline__ unsigned first_of(unsigned pair) { return pair & 0xffff; }
__device__ __forceinline__ unsigned second_of(unsigned pair) { return pair >> 16; }
__device__ __forceinline__ unsigned first_of(uint2 pair) { return pair.x; }
__device__ __forceinline__ unsigned second_of(uint2 pair) { return pair.y; }

template <class Form, class Column, class Vector, class Real>
  requires(Form::side == 1)
__device__ __forceinline__ void sum_lane(const Real* values, const Column* columns, int width, Index page,
                                         const Vector& x, Real (&sums)[1]) {
  using ColumnPair = std::conditional_t<sizeof(Column) == sizeof(Index), uint2, unsigned>;
  using ValuePair = std::conditional_t<sizeof(Real) == sizeof(double), double2, float2>;
  constexpr int batch = pairs_in_flight;
  const int lane = threadIdx.x % warp_size;
  const auto gather = [&](Real value, unsigned stored) -> Real {
    const Index column = decode<Column>(stored, page);
    return value != 0 ? x[column] : 0;
  };

  const bool has_odd_line = (width & 1) != 0;
  const int odd_place = (width - 1) * View::lanes + lane;
  const unsigned odd_column = has_odd_line ? read_once(columns + odd_place) : 0;
  const Real odd_value = has_odd_line ? read_once(values + odd_place) : 0;

  const ValuePair* value_pairs = reinterpret_cast<const ValuePair*>(values) + lane;
  const ColumnPair* column_pairs = reinterpret_cast<const ColumnPair*>(columns) + lane;
  Real factors[batch][2];
  for (int left = width / 2; left > 0; left -= batch) {
    ColumnPair column[batch];
    ValuePair value[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      column[b] = b < left ? read_once(column_pairs + b * View::lanes) : ColumnPair{};
      value[b] = b < left ? read_once(value_pairs + b * View::lanes) : ValuePair{};
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      factors[b][0] = gather(value[b].x, first_of(column[b]));
      factors[b][1] = gather(value[b].y, second_of(column[b]));
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      sums[0] = fma(value[b].x, factors[b][0], sums[0]);
      sums[0] = fma(value[b].y, factors[b][1], sums[0]);
    }
    column_pairs += batch * View::lanes;
    value_pairs += batch * View::lanes;
  }
  sums[0] = fma(odd_value, gather(odd_value, odd_column), sums[0]);
}

template <class Form, class Column, class Vector, class Real>
  requires(Form::side > 1)
__device__ __forceinline__ void sum_lane(const Real* values, const Column* columns, int width, Index page,
                                         const Vector& x, Real (&sums)[Form::side]) {
  constexpr int batch = node_blocks_in_flight<Form>;
  constexpr int elements = Form::stored;
  values += threadIdx.x % warp_size;
  columns += threadIdx.x % warp_size;
  for (int left = width; left > 0; left -= batch) {
    unsigned stored[batch];
    Real value[batch][elements];
#pragma unroll
    for (int b = 0; b < batch; ++b) stored[b] = b < left ? read_once(columns + b * View::lanes) : 0;
#pragma unroll
    for (int e = 0; e < batch * elements; ++e) {
      value[e / elements][e % elements] = e / elements < left ? read_once(values + e * View::lanes) : 0;
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const Index column = decode<Column>(stored[b], page) * Form::side;
      Real factors[Form::side];
#pragma unroll
      for (int j = 0; j < Form::side; ++j) factors[j] = x[column + j];
      add_block<Form>(sums, value[b], factors);
    }
    columns += batch * View::lanes;
    values += batch * elements * View::lanes;
  }
}

template <class Form, class Vector, class Pass, class Real = typename Pass::Real>
__global__ void __launch_bounds__(Vector::block_threads, Vector::resident_blocks)
    slices_kernel(View matrix, const Real* all_values, Pass pass, Index hub_columns, SumScratch scratch) {
  wait_for_previous_kernel();
  if (pass.is_skipped()) return;
  const Vector x(pass, hub_columns);

  const auto windows = static_cast<unsigned>(matrix.windows);
  const unsigned step = gridDim.x * (Vector::block_threads / View::window_nodes);
  unsigned window = blockIdx.x + threadIdx.x / View::window_nodes * gridDim.x;
  // A window's first slice is its longest, so the warps take turns with it.
  unsigned turn = threadIdx.x / warp_size % View::window_slices;
  double share = 0;
  for (Lane next = window < windows ? read_lane(matrix, window, turn) : Lane{}; window < windows;
       window += step) {
    const Lane own = next;
    turn = (turn + 3) % View::window_slices;
    // Read a window ahead, so that the entries' loads never wait for it.
    if (window + step < windows) next = read_lane(matrix, window + step, turn);

    const Real* values = all_values + Count{own.slice.first_value_line} * View::lanes * Form::stored;
    const std::uint16_t* columns = matrix.columns + Count{own.slice.first_column_line} * View::lanes;
    Real sums[Form::side] = {};
    if (own.slice.has_wide_columns) {
      sum_lane<Form>(values, reinterpret_cast<const Index*>(columns), own.slice.width, own.page, x, sums);
    } else {
      sum_lane<Form>(values, columns, own.slice.width, own.page, x, sums);
    }
    if (threadIdx.x % warp_size < own.slice.live_lanes)
      share += finish_node(pass, window * View::window_nodes + own.node, sums);
  }
  if constexpr (std::is_same_v<Pass, Product>) {
    // Last, since these small items even out the warps' loads.
    sum_long_pieces(matrix.long_rows, x);
    finish_dot(share, pass, scratch);
  }
}

template <class Form, class Vector, class Pass>
void launch_slices(Device& device, const View& matrix, const typename Pass::Real* values, const Pass& pass,
                   Index hub_columns) {
  const Count threads = larger(matrix.windows * View::window_nodes, matrix.long_rows.piece_count * warp_size);
  launch(device, slices_kernel<Form, Vector, Pass>, {Vector::block_threads, hub_columns * sizeof(double)},
         threads, matrix, values, pass, hub_columns, cuda_device(device).sum_scratch());
}

template <class Pass>
void launch_plain(Device& device, const View& matrix, const typename Pass::Real* values, const Pass& pass) {
  with_block_form(matrix, [&](auto form) {
    launch_slices<decltype(form), PlainVector<Pass, decltype(form)>>(device, matrix, values, pass, 0);
  });
}

}  // namespace

void multiply(Device& device, const SlicesView& matrix, const Product& product) {
  if (matrix.long_rows.count == 0) return launch_plain(device, matrix, matrix.values, product);
  const auto hub_columns = static_cast<Index>(VectorWithHubs::share_of_shared_memory *
                                              device.properties().shared_bytes_per_block / sizeof(double));
  const bool keeps_hubs =
      matrix.has_hubs_first && matrix.block == 1 && hub_columns <= (matrix.windows - 1) * View::window_nodes;
  if (keeps_hubs) {
    launch_slices<BlockForm<1>, VectorWithHubs>(device, matrix, matrix.values, product, hub_columns);
  } else {
    launch_plain(device, matrix, matrix.values, product);
  }
  finish_long_rows(device, matrix.long_rows, product);
}

void sweep(Device& device, const SlicesView& matrix, const float* values, const Sweep& sweep) {
  launch_plain(device, matrix, values, sweep);
}

}  // namespace headrace::gpu
