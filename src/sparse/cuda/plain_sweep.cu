// A team of threads to each row of single unknowns, which it reads in order.
#include "runtime/cuda/column_sums.cuh"
#include "runtime/team.hpp"
#include "sparse/cuda/product.cuh"
#include "sparse/plain_sweep.hpp"

namespace headrace::gpu {
namespace {

constexpr int block_threads = 256;
// Loads that a thread has in flight.
constexpr int batch = 4;
// Fewer leave too few loads in flight, and more measured slower.
constexpr int least_entries_per_lane = 5;
// A row with more entries than this for each of its threads is taken by the whole warp.
constexpr int most_entries_per_lane = 128;

// Divides by a block's side, for numbers below 2^29.
struct Divider {
  unsigned divisor;
  unsigned reciprocal;

  static Divider by(unsigned divisor) { return {divisor, 0xffffffffU / divisor + 1}; }
  __device__ unsigned operator()(unsigned number) const {
    return divisor == 1 ? number : __umulhi(number, reciprocal);
  }
};

struct RowPlace {
  Count first_block;
  Count first_value;
  int length;
};

template <bool HasBlocks>
__device__ __forceinline__ float sum_entries(const PlainRowsView& matrix, const Sweep& sweep,
                                             Divider block_of, RowPlace row, int lane, int lanes) {
  float sum = 0;
  const Index* indices = matrix.indices + row.first_block;
  const float* values = matrix.values + row.first_value;
  for (int first = lane; first < row.length; first += batch * lanes) {
    Index column[batch];
    float value[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const int e = first + b * lanes;
      const int k = HasBlocks ? block_of(e) : e;
      column[b] = e < row.length ? __ldg(indices + k) >> matrix.index_shift : -1;
      value[b] = e < row.length ? __ldg(values + e) : 0;
      if (HasBlocks && column[b] >= 0) column[b] = (column[b] - k) * matrix.block_columns + e;
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) sum = fmaf(value[b], column[b] >= 0 ? sweep.x[column[b]] : 0, sum);
  }
  return sum;
}

template <bool HasBlocks>
__global__ void __launch_bounds__(block_threads)
    plain_sweep_kernel(PlainRowsView matrix, Sweep sweep, Divider block_of, int team_bits) {
  const Count row = thread_in_grid() >> team_bits;
  const int lanes = 1 << team_bits;
  const int lane = threadIdx.x & (lanes - 1);
  const bool exists = row < Count{matrix.nodes} * matrix.block_rows;
  wait_for_previous_kernel();

  RowPlace place{};
  if (exists) {
    const auto node = HasBlocks ? static_cast<unsigned>(row) / matrix.block_rows : static_cast<unsigned>(row);
    place.first_value = place.first_block = matrix.first(node);
    place.length = static_cast<int>(matrix.first(node + 1) - place.first_block);
    if (HasBlocks) {
      place.length *= matrix.block_columns;
      place.first_value = place.first_block * matrix.block_rows * matrix.block_columns +
                          (row - Count{node} * matrix.block_rows) * place.length;
    }
  }
  if (sweep.is_skipped()) return;

  const bool is_long = lanes < warp_size && place.length > most_entries_per_lane * lanes;
  float sum = periodic_sum(is_long ? 0 : sum_entries<HasBlocks>(matrix, sweep, block_of, place, lane, lanes),
                           1, lanes);
  for (unsigned waiting = __ballot_sync(whole_warp, is_long && lane == 0); waiting != 0;
       waiting &= waiting - 1) {
    const int owner = __ffs(waiting) - 1;
    const RowPlace shared = {__shfl_sync(whole_warp, place.first_block, owner),
                             __shfl_sync(whole_warp, place.first_value, owner),
                             __shfl_sync(whole_warp, place.length, owner)};
    const float whole = periodic_sum(
        sum_entries<HasBlocks>(matrix, sweep, block_of, shared, threadIdx.x % warp_size, warp_size), 1);
    if (threadIdx.x % warp_size == owner) sum = whole;
  }
  if (exists && lane == 0) sweep.finish(row, sum);
}

// Rows of a few single entries each: a thread to a row, in 16-byte loads.
__global__ void __launch_bounds__(block_threads) short_rows_kernel(PlainRowsView matrix, Sweep sweep) {
  wait_for_previous_kernel();
  const Count row = thread_in_grid();
  if (row >= matrix.nodes || sweep.is_skipped()) return;
  const int4* columns = reinterpret_cast<const int4*>(matrix.indices + row * matrix.width);
  const float4* values = reinterpret_cast<const float4*>(matrix.values + row * matrix.width);
  const auto x = [&](Index column) { return column >= 0 ? sweep.x[column] : 0; };
  float sum = 0;
  for (int quad = 0; quad < matrix.width / 4; ++quad) {
    const int4 column = read_once(columns + quad);
    const float4 value = read_once(values + quad);
    sum += value.x * x(column.x) + value.y * x(column.y) + value.z * x(column.z) + value.w * x(column.w);
  }
  sweep.finish(row, sum);
}

}  // namespace

void sweep(Device& device, const PlainRowsView& matrix, const Sweep& sweep) {
  const bool has_blocks = matrix.block_rows > 1 || matrix.block_columns > 1;
  if (!has_blocks && matrix.offsets == nullptr && matrix.width % 4 == 0) {
    return launch_all(device, short_rows_kernel, {block_threads}, matrix.nodes, matrix, sweep);
  }
  const Count rows = Count{matrix.nodes} * matrix.block_rows;
  const int team_bits = TeamWork{rows, matrix.value_count(), least_entries_per_lane}.size_bits(device);
  launch_all(device, has_blocks ? plain_sweep_kernel<true> : plain_sweep_kernel<false>, {block_threads},
             rows << team_bits, matrix, sweep, Divider::by(matrix.block_columns), team_bits);
}

}  // namespace headrace::gpu
