// A team of threads to each row of single unknowns, or to a few rows of one node, which share their columns.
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
constexpr int least_columns_per_lane = 8;
// A row with more entries than this for each of its threads is taken by the whole warp.
constexpr int most_entries_per_lane = 128;
// For each thread that the card holds, from which rows share a team.
constexpr int least_shared_entries = 4;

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

// Leaves each row's sum with all the lanes.
template <bool HasBlocks, int Batch, int Rows>
__device__ __forceinline__ void sum_entries(const PlainRowsView& matrix, const Sweep& sweep, Divider block_of,
                                            RowPlace row, int lane, int lanes, float (&sums)[Rows]) {
  const Index* indices = matrix.indices + row.first_block;
  const float* values = matrix.values + row.first_value;
  for (float& sum : sums) sum = 0;
  for (int first = lane; first < row.length; first += Batch * lanes) {
    Index column[Batch];
    float value[Batch][Rows];
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      const int e = first + b * lanes;
      const int k = HasBlocks ? block_of(e) : e;
      column[b] = e < row.length ? __ldg(indices + k) >> matrix.index_shift : -1;
      for (int i = 0; i < Rows; ++i) value[b][i] = e < row.length ? __ldg(values + i * row.length + e) : 0;
      if (HasBlocks && column[b] >= 0) column[b] = (column[b] - k) * matrix.block_columns + e;
    }
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      const float x = column[b] >= 0 ? sweep.x[column[b]] : 0;
      for (int i = 0; i < Rows; ++i) sums[i] = fmaf(value[b][i], x, sums[i]);
    }
  }
  for (float& sum : sums) sum = periodic_sum(sum, 1, lanes);
}

// A team has at least as many lanes as rows.
template <bool HasBlocks, int Rows>
__global__ void __launch_bounds__(block_threads)
    plain_sweep_kernel(PlainRowsView matrix, Sweep sweep, Divider block_of, int team_bits) {
  const Count row = (thread_in_grid() >> team_bits) * Rows;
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
  float sums[Rows] = {};
  const auto own_sum = [&] {
    float sum = sums[0];
    for (int i = 1; i < Rows; ++i) sum = lane == i ? sums[i] : sum;
    return sum;
  };
  sum_entries<HasBlocks, batch>(matrix, sweep, block_of, is_long ? RowPlace{} : place, lane, lanes, sums);
  float sum = own_sum();
  for (unsigned waiting = __ballot_sync(whole_warp, is_long && lane == 0); waiting != 0;
       waiting &= waiting - 1) {
    const int owner = __ffs(waiting) - 1;
    const RowPlace shared = {__shfl_sync(whole_warp, place.first_block, owner),
                             __shfl_sync(whole_warp, place.first_value, owner),
                             __shfl_sync(whole_warp, place.length, owner)};
    sum_entries<HasBlocks, HasBlocks ? batch : 2 * batch>(matrix, sweep, block_of, shared,
                                                          threadIdx.x % warp_size, warp_size, sums);
    if (threadIdx.x % warp_size - lane == owner) sum = own_sum();
  }
  if (exists && lane < Rows) sweep.finish(row + lane, sum);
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
  // Rows share a team where that still leaves work for the whole card.
  const bool shares = matrix.value_count() >= least_shared_entries * device.properties().resident_threads();
  const int together = !shares ? 1 : matrix.block_rows % 3 == 0 ? 3 : matrix.block_rows % 2 == 0 ? 2 : 1;
  const TeamWork work = {rows / together, matrix.value_count() / together,
                         together > 1 ? least_columns_per_lane : least_entries_per_lane};
  const int team_bits = larger(work.size_bits(device), together - 1);
  const auto kernel = together == 3   ? plain_sweep_kernel<true, 3>
                      : together == 2 ? plain_sweep_kernel<true, 2>
                      : has_blocks    ? plain_sweep_kernel<true, 1>
                                      : plain_sweep_kernel<false, 1>;
  // A block waits for its longest row, and a mesh's nodes differ much.
  launch_all(device, kernel, {together > 1 ? block_threads / 2 : block_threads}, work.items << team_bits,
             matrix, sweep, Divider::by(matrix.block_columns), team_bits);
}

}  // namespace headrace::gpu
