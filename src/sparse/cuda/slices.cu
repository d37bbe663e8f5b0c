// A block to each window and a warp to each slice. Each lane holds one of the window's pages, and lends it to
// the others by a shuffle.
#include <type_traits>

#include "sparse/cuda/product.cuh"
#include "sparse/layouts/slices.hpp"

namespace headrace::gpu {
namespace {

using View = SlicesView;

constexpr int block_threads = View::window_nodes;
constexpr int slice_pairs = 4;
constexpr int slice_blocks = 4;
constexpr int slice_block_batch = 2;
constexpr int slice_block_blocks = 3;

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

template <class Column>
__device__ __forceinline__ void sum_lane(const double* values, const Column* columns, int width, Index page,
                                         const double* x, double (&sums)[1]) {
  using ColumnPair = std::conditional_t<sizeof(Column) == sizeof(Index), uint2, unsigned>;
  const int lane = threadIdx.x % warp_size;
  const auto gather = [&](double value, unsigned stored) {
    const Index column = decode<Column>(stored, page);
    return value != 0 ? x[column] : 0;
  };

  const bool has_odd_line = (width & 1) != 0;
  const int odd_place = (width - 1) * View::lanes + lane;
  const unsigned odd_column = has_odd_line ? read_once(columns + odd_place) : 0;
  const double odd_value = has_odd_line ? read_once(values + odd_place) : 0;

  const double2* value_pairs = reinterpret_cast<const double2*>(values) + lane;
  const ColumnPair* column_pairs = reinterpret_cast<const ColumnPair*>(columns) + lane;
  double sum = 0;
  for (int left = width / 2; left > 0; left -= slice_pairs) {
    ColumnPair column[slice_pairs];
    double2 value[slice_pairs];
#pragma unroll
    for (int b = 0; b < slice_pairs; ++b) {
      column[b] = b < left ? read_once(column_pairs + b * View::lanes) : ColumnPair{};
      value[b] = b < left ? read_once(value_pairs + b * View::lanes) : double2{};
    }
    double2 factor[slice_pairs];
#pragma unroll
    for (int b = 0; b < slice_pairs; ++b) {
      factor[b] = {gather(value[b].x, first_of(column[b])), gather(value[b].y, second_of(column[b]))};
    }
#pragma unroll
    for (int b = 0; b < slice_pairs; ++b)
      sum = fma(value[b].y, factor[b].y, fma(value[b].x, factor[b].x, sum));
    column_pairs += slice_pairs * View::lanes;
    value_pairs += slice_pairs * View::lanes;
  }
  sums[0] = fma(odd_value, gather(odd_value, odd_column), sum);
}

template <class Column, int Block>
  requires(Block > 1)
__device__ __forceinline__ void sum_lane(const double* values, const Column* columns, int width, Index page,
                                         const double* x, double (&sums)[Block]) {
  constexpr int batch = slice_block_batch;
  constexpr int elements = Block * Block;
  values += threadIdx.x % warp_size;
  columns += threadIdx.x % warp_size;
  for (int left = width; left > 0; left -= batch) {
    unsigned stored[batch];
    double value[batch][elements];
#pragma unroll
    for (int b = 0; b < batch; ++b) stored[b] = b < left ? read_once(columns + b * View::lanes) : 0;
#pragma unroll
    for (int e = 0; e < batch * elements; ++e) {
      value[e / elements][e % elements] = e / elements < left ? read_once(values + e * View::lanes) : 0;
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const double* node_x = x + decode<Column>(stored[b], page) * Block;
#pragma unroll
      for (int e = 0; e < elements; ++e) {
        sums[e / Block] = add_unless_padding(sums[e / Block], value[b][e], node_x[e % Block]);
      }
    }
    columns += batch * View::lanes;
    values += batch * elements * View::lanes;
  }
}

template <int Block>
__global__ void __launch_bounds__(block_threads, Block == 1 ? slice_blocks : slice_block_blocks)
    slices_kernel(View matrix, Product product, SumScratch scratch) {
  wait_for_previous_kernel();
  if (product.is_skipped()) return;
  double share = finish_long_rows(matrix.long_rows, product);

  // A window's first slice is its longest, so the warps take turns with it.
  unsigned turn = threadIdx.x / warp_size;
  const auto windows = static_cast<unsigned>(matrix.windows);
  Lane next = blockIdx.x < windows ? read_lane(matrix, blockIdx.x, turn) : Lane{};
  for (unsigned window = blockIdx.x; window < windows; window += gridDim.x) {
    const Lane own = next;
    turn = (turn + 3) % View::window_slices;
    // Read a window ahead, so that the entries' loads never wait for it.
    if (window + gridDim.x < windows) next = read_lane(matrix, window + gridDim.x, turn);

    const double* values = matrix.values + Count{own.slice.first_value_line} * View::lanes * Block * Block;
    const std::uint16_t* columns = matrix.columns + Count{own.slice.first_column_line} * View::lanes;
    double sums[Block] = {};
    if (own.slice.has_wide_columns) {
      sum_lane(values, reinterpret_cast<const Index*>(columns), own.slice.width, own.page, product.x, sums);
    } else {
      sum_lane(values, columns, own.slice.width, own.page, product.x, sums);
    }
    if (threadIdx.x % warp_size >= own.slice.live_lanes) continue;
#pragma unroll
    for (int i = 0; i < Block; ++i) {
      share += product.finish((window * View::window_nodes + own.node) * Block + i, sums[i]);
    }
  }
  finish_dot(share, product, scratch);
}

}  // namespace

void multiply(Device& device, const SlicesView& matrix, const Product& product) {
  sum_long_pieces(device, matrix.long_rows, product);
  with_node_block(matrix.block, [&](auto block) {
    launch(device, slices_kernel<block()>, block_threads, matrix.windows * block_threads, matrix, product,
           cuda_device(device).sum_scratch());
  });
}

}  // namespace headrace::gpu
