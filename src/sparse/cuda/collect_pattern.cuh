// The GPU side of sparse/collect_pattern.hpp. A team of threads hashes each row's columns in shared memory,
// in a table sized from a sample of the rows. A row that does not fit goes to a whole block with a bitmap.
#pragma once

#include <bit>

#include "runtime/team.hpp"

namespace headrace::gpu {

inline constexpr int pattern_threads = 256;
inline constexpr int hash_threads = 128;
// A table up to this size belongs to one thread, and a larger one to a team.
inline constexpr int most_private_slots = 32;
inline constexpr int slots_per_lane = 8;
// A team of a whole warp may take more, up to 16 KB for the block.
inline constexpr int most_slots = 1024;
// Slots for each column of the mean row.
inline constexpr double table_headroom = 2.2;
inline constexpr int bitmap_words = 8192;
inline constexpr Count sampled_rows = 256;
// Up to here every row gets a block, which spares the sample and its wait.
inline constexpr Count few_rows = 4096;

struct RowList {
  // Null for the rows 0, stride, 2 stride, and so on.
  const Index* rows;
  const unsigned* listed;
  Count count;
  Count stride;
};

// Counts into `lengths`, or where that is null fills `indices`.
struct PatternOutput {
  Count* lengths;
  const Count* offsets;
  Index* indices;
};

// One row's table. A thread that has a row to itself needs no atomics, and its slots lie in one bank.
template <bool IsShared>
struct ColumnTable {
  Index* slots;
  int bits;

  __device__ Index& operator[](unsigned slot) const { return slots[IsShared ? slot : slot * hash_threads]; }

  // Returns 1 for a new column, 0 for a known one, and more than the table holds where it is full.
  __device__ int insert(Index column) const {
    const unsigned size = 1U << bits;
    unsigned slot = column * 0x9e3779b1U >> (32 - bits);
    for (unsigned probe = 0; probe < size; ++probe, slot = (slot + 1) & (size - 1)) {
      Index held = IsShared ? atomic_read((*this)[slot]) : (*this)[slot];
      if (held == -1 && IsShared) held = atomicCAS(&(*this)[slot], -1, column);
      if (held == -1 && !IsShared) (*this)[slot] = column;
      if (held == -1 || held == column) return held == -1 ? 1 : 0;
    }
    return size + 1;
  }
};

// The whole warp stays together, since teams that meet on their own take turns.
template <class Source, bool IsShared>
__global__ void __launch_bounds__(hash_threads)
    hash_rows_kernel(Source source, Index rows, int team_bits, int slot_bits, PatternOutput out,
                     Index* long_rows, unsigned* long_count) {
  extern __shared__ Index tables[];
  const Team team = IsShared ? Team::of_thread(team_bits) : Team{};
  const Count row = thread_in_grid() >> team_bits;
  const int slots = 1 << slot_bits;
  const bool fills = out.lengths == nullptr;
  const bool takes_part = row < rows && !(fills && out.offsets[row + 1] - out.offsets[row] > slots);

  // The gap puts the teams of a warp on different banks.
  const ColumnTable<IsShared> table = {
      tables + (threadIdx.x >> team_bits) * (IsShared ? slots + team.size : 1), slot_bits};
  for (int slot = team.lane; slot < slots; slot += team.size) table[slot] = -1;
  __syncwarp();
  int count = 0;
  if (takes_part)
    source(row, team.lane, team.size,
           [&](Index column) { count += count <= slots ? table.insert(column) : 0; });
  __syncwarp();
  for (int distance = team.size / 2; distance > 0; distance /= 2)
    count += __shfl_xor_sync(whole_warp, count, distance);
  if (!fills) {
    if (takes_part && team.leads()) out.lengths[row] = count;
    if (team.leads() && count > slots) long_rows[atomicAdd(long_count, 1)] = static_cast<Index>(row);
    return;
  }

  int packed = 0;
  for (int slot = team.lane; slot < slots; slot += team.size) {
    const Index column = table[slot];
    if (IsShared) __syncwarp();
    const unsigned held = IsShared ? __ballot_sync(whole_warp, column >= 0) & team.members : column >= 0;
    if (column >= 0)
      table[packed + (IsShared ? __popc(held & ((1U << threadIdx.x % warp_size) - 1)) : 0)] = column;
    packed += __popc(held);
  }
  __syncwarp();
  for (int own = team.lane; own < count; own += team.size) {
    const Index column = table[own];
    int rank = 0;
    for (int other = 0; other < count; ++other) rank += table[other] < column ? 1 : 0;
    out.indices[out.offsets[row] + rank] = column;
  }
}

// The sum of `value` over the block's earlier threads, and over all of them.
__device__ __forceinline__ int2 block_prefix(int value) {
  __shared__ int warp_totals[pattern_threads / warp_size];
  const int lane = threadIdx.x % warp_size;
  int running = value;
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const int lower = __shfl_up_sync(whole_warp, running, distance);
    running += lane >= distance ? lower : 0;
  }
  if (lane == warp_size - 1) warp_totals[threadIdx.x / warp_size] = running;
  __syncthreads();
  int2 sums = {running - value, 0};
  for (unsigned warp = 0; warp < pattern_threads / warp_size; ++warp) {
    sums.x += warp < threadIdx.x / warp_size ? warp_totals[warp] : 0;
    sums.y += warp_totals[warp];
  }
  return sums;
}

// With more columns than the bitmap has bits, a row takes several passes.
template <class Source>
__global__ void __launch_bounds__(pattern_threads)
    mark_rows_kernel(Source source, Index columns, RowList list, PatternOutput out) {
  __shared__ unsigned bitmap[bitmap_words];
  wait_for_previous_kernel();
  const Count count = list.rows != nullptr ? *list.listed : list.count;
  for (Count i = blockIdx.x; i < count; i += gridDim.x) {
    const Count row = list.rows != nullptr ? list.rows[i] : i * list.stride;
    Count found = 0;
    for (Count base = 0; base < columns; base += 32 * bitmap_words) {
      const auto words = static_cast<int>(smaller<Count>(bitmap_words, divide_up(columns - base, 32)));
      for (int word = threadIdx.x; word < words; word += pattern_threads) bitmap[word] = 0;
      __syncthreads();
      source(row, threadIdx.x, pattern_threads, [&](Index column) {
        const auto bit = static_cast<unsigned>(column - base);
        if (bit < 32U * words) atomicOr(bitmap + bit / 32, 1U << bit % 32);
      });
      __syncthreads();

      // An odd share of words keeps the threads on different banks.
      const int share = static_cast<int>(divide_up(words, pattern_threads)) | 1;
      const int first = threadIdx.x * share;
      const int last = smaller(first + share, words);
      int own = 0;
      for (int word = first; word < last; ++word) own += __popc(bitmap[word]);
      const auto [before, total] = block_prefix(own);
      if (out.lengths == nullptr) {
        Index* to = out.indices + out.offsets[row] + found + before;
        for (int word = first; word < last; ++word) {
          for (unsigned bits = bitmap[word]; bits != 0; bits &= bits - 1)
            *to++ = static_cast<Index>(base + 32 * word + __ffs(bits) - 1);
        }
      }
      found += total;
      __syncthreads();
    }
    if (out.lengths != nullptr && threadIdx.x == 0) out.lengths[list.rows != nullptr ? row : i] = found;
  }
}

template <class Source>
class PatternCollector {
 public:
  PatternCollector(Device& device, PatternShape shape, const Source& source)
      : device_(device), shape_(shape), source_(source) {
    if (shape.rows <= few_rows) return;
    const Buffer<Count> lengths(device, sampled_rows);
    mark_rows({.count = sampled_rows, .stride = (shape.rows / sampled_rows - 1) | 1}, {lengths.data()});
    Count total = 0;
    for (const Count length : lengths.to_host()) total += length;
    const double wanted =
        std::clamp<double>(table_headroom * total / sampled_rows, 2 * slots_per_lane, most_slots);
    slots_ = static_cast<int>(std::bit_ceil(static_cast<unsigned>(wanted)));
    long_rows_ = {device, shape.rows};
    long_count_ = Buffer<unsigned>::zeros(device, 1);
  }

  void count(Count* lengths) const { run({lengths}); }
  void fill(const Count* offsets, Index* indices) const { run({nullptr, offsets, indices}); }

 private:
  void run(PatternOutput out) const {
    if (slots_ == 0) return mark_rows({.count = shape_.rows, .stride = 1}, out);
    const int slot_bits = std::countr_zero(static_cast<unsigned>(slots_));
    const int least_bits =
        slots_ <= most_private_slots
            ? 0
            : std::countr_zero(static_cast<unsigned>(smaller(slots_ / slots_per_lane, warp_size)));
    const int team_bits = std::clamp(
        TeamWork{shape_.rows, shape_.steps, TeamWork::any_steps}.size_bits(device_), least_bits, slot_bits);
    const std::size_t bytes = sizeof(Index) * ((hash_threads >> team_bits) * slots_ + hash_threads);
    launch_blocks(device_, team_bits > 0 ? hash_rows_kernel<Source, true> : hash_rows_kernel<Source, false>,
                  {hash_threads, bytes}, divide_up(Count{shape_.rows} << team_bits, hash_threads), false,
                  source_, shape_.rows, team_bits, slot_bits, out, long_rows_.data(), long_count_.data());
    mark_rows({long_rows_.data(), long_count_.data(), shape_.rows}, out);
  }

  void mark_rows(RowList list, PatternOutput out) const {
    launch(device_, mark_rows_kernel<Source>, {pattern_threads}, list.count * pattern_threads, source_,
           shape_.columns, list, out);
  }

  Device& device_;
  PatternShape shape_;
  Source source_;
  int slots_ = 0;
  Buffer<Index> long_rows_;
  Buffer<unsigned> long_count_;
};

}  // namespace headrace::gpu
