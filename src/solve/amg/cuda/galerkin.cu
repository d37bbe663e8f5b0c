// The Galerkin product's sums on a GPU, in a fixed order and with no atomics.
//
// A row of P is a few slots, so a thread forms several entries of A P in registers, and finds their terms by
// comparing columns. A coarse row is summed in shared memory by a team, one row of A P at a step.
#include "runtime/team.hpp"
#include "solve/amg/galerkin.hpp"

namespace headrace::gpu {
namespace {

using amg::GalerkinStage;
using amg::GalerkinWork;
using amg::ProlongatorView;
using amg::Quad;

constexpr int block_threads = 256;
// Entries of A P that one thread forms; 4 measured the same. A row has threads for this many times the mean,
// since a warp waits for its longest.
constexpr int entries_per_thread = 8;
constexpr double thread_headroom = 1.3;
// A team's shared memory holds a row this many times the mean, within this much for the block. A longer row
// is summed in place.
constexpr double row_headroom = 1.7;
constexpr int most_shared_bytes = 40 << 10;

struct ProductRows {
  NodeRows a;
  ProlongatorView p;
  const Count* offsets;
  const Index* indices;
  GalerkinStage stage;
  double* values;
  // The threads or teams that share a row's entries.
  int sharers;
};

template <int Outputs>
struct SumSingleEntries : ProductRows {
  HEADRACE_HD void operator()(Count item, Team team) const {
    const Count node = stage.first_node + item / sharers;
    const Count last = offsets[node + 1];
    const NodeRows::Row row = a.row(node);
    for (Count first = offsets[node] + (item - (node - stage.first_node) * sharers) * Outputs; first < last;
         first += sharers * Outputs) {
      Index wanted[Outputs];
      double sums[Outputs] = {};
      for (int n = 0; n < Outputs; ++n) wanted[n] = first + n < last ? indices[first + n] : -2;
      a.visit(row, team.lane, team.size, [&](const NodeRows::Block& entry) {
        const double value = entry(0, 0);
        float weights[Outputs] = {};
        for (int slot = 0; slot < p.width(); slot += 4) {
          const Count place = (Count{entry.column} << p.width_bits) + slot;
          const auto columns = *reinterpret_cast<const Quad<Index>*>(p.columns + place);
          const auto given = *reinterpret_cast<const Quad<float>*>(p.values + place);
          for (int n = 0; n < Outputs; ++n) {
            for (int k = 0; k < 4; ++k) weights[n] = columns.at[k] == wanted[n] ? given.at[k] : weights[n];
          }
        }
        for (int n = 0; n < Outputs; ++n) sums[n] += value * weights[n];
      });
      for (int n = 0; n < Outputs; ++n) {
        const double sum = team.sum(sums[n]);
        if (team.leads() && first + n < last) values[first + n - stage.first_block] = sum;
      }
    }
  }
};

// A thread has one square tile of a block.
template <int Tile>
struct SumTiles : ProductRows {
  HEADRACE_HD void operator()(Count item, Team team) const {
    const int m = p.coarse_block;
    const int tiles = p.fine_block / Tile * (m / Tile);
    const Count node = stage.first_node + item / (sharers * tiles);
    const auto part = static_cast<int>(item - (node - stage.first_node) * sharers * tiles);
    const int top = part % tiles / (m / Tile) * Tile;
    const int left = part % (m / Tile) * Tile;
    const NodeRows::Row row = a.row(node);
    for (Count own = offsets[node] + part / tiles; own < offsets[node + 1]; own += sharers) {
      const Index wanted = indices[own];
      double sums[Tile][Tile] = {};
      a.visit(row, team.lane, team.size, [&](const NodeRows::Block& block) {
        int slot = -1;
        for (int quad = 0; quad < p.width() / 4; ++quad) {
          const auto columns = reinterpret_cast<const Quad<Index>*>(p.columns_of(block.column))[quad];
          for (int k = 0; k < 4; ++k) slot = columns.at[k] == wanted ? 4 * quad + k : slot;
        }
        if (slot < 0) return;
        const float* weights =
            p.values + ((Count{block.column} << p.width_bits) * p.fine_block + slot) * m + left;
        for (int inner = 0; inner < p.fine_block; inner += Tile) {
#pragma unroll
          for (int e = 0; e < Tile * Tile * Tile; ++e) {
            const int l = inner + e / (Tile * Tile), i = e / Tile % Tile, j = e % Tile;
            const double value = Tile == 3 ? block.real(top + i, l) : block(top + i, l);
            sums[i][j] += value * weights[(l << p.width_bits) * m + j];
          }
        }
      });
#pragma unroll
      for (int e = 0; e < Tile * Tile; ++e) {
        const double sum = team.sum(sums[e / Tile][e % Tile]);
        if (team.leads())
          values[((own - stage.first_block) * p.fine_block + top + e / Tile) * m + left + e % Tile] = sum;
      }
    }
  }
};

void sum_product_rows(Device& device, const GalerkinWork& work) {
  const auto& [a, p, plan, stage, product, coarse] = work;
  const Count nodes = stage.last_node - stage.first_node;
  const double mean = static_cast<double>(plan.product.entries()) / a.nodes;
  const auto run = [&](auto sums, int outputs, int tiles) {
    const auto sharers = static_cast<int>(std::ceil(thread_headroom * mean / outputs));
    static_cast<ProductRows&>(sums) = {
        a, p.view(), plan.product.offsets.data(), plan.product.indices.data(), stage, product, sharers};
    const Count items = nodes * sharers * tiles;
    for_each_team(device, {items, items * (a.blocks / a.nodes), TeamWork::any_steps}, sums);
  };
  if (p.fine_block == 1 && p.coarse_block == 1)
    return run(SumSingleEntries<entries_per_thread>{}, entries_per_thread, 1);
  if (p.fine_block % 3 == 0 && p.coarse_block % 3 == 0)
    return run(SumTiles<3>{}, 1, p.fine_block * p.coarse_block / 9);
  run(SumTiles<1>{}, 1, p.fine_block * p.coarse_block);
}

struct CoarseRows {
  Count rows;
  const Count* offsets;
  const Index* indices;
  double* values;
};

// One slot of the coarse row, with its row of A P.
struct Source {
  Index slot;
  int length;
  Count first;
  float weight;

  __device__ Source of_lane(int lane, int team_size) const {
    return {__shfl_sync(whole_warp, slot, lane, team_size), __shfl_sync(whole_warp, length, lane, team_size),
            __shfl_sync(whole_warp, first, lane, team_size),
            __shfl_sync(whole_warp, weight, lane, team_size)};
  }
};

// The steps depend on the length alone, so a team's threads stay together.
__device__ __forceinline__ int find_column(const Index* columns, int length, Index column) {
  int place = 0;
  for (; length > 1; length -= length / 2) place += columns[place + length / 2] <= column ? length / 2 : 0;
  return place;
}

// A team has one row of single unknowns. The columns of a row of A P are distinct, so no two members add to
// one place.
template <bool HasBlocks>
__global__ void __launch_bounds__(block_threads)
    coarse_rows_kernel(ProlongatorView p, BlockRows product, GalerkinStage stage, CoarseRows coarse,
                       int team_bits, int capacity) {
  extern __shared__ double storage[];
  const int m = HasBlocks ? p.coarse_block : 1;
  const int size = 1 << team_bits;
  const int lane = threadIdx.x & (size - 1);
  const Count row = smaller(thread_in_grid() >> team_bits, coarse.rows);
  const Count node = stage.first_aggregate + static_cast<Index>(row) / m;
  const int i = static_cast<Index>(row) % m;

  Count next = 0;
  Count last = 0;
  if (row < coarse.rows) {
    const auto first_from = [&](Count fine_node) {
      const Count begin = p.slot_offsets[node];
      const Count end = p.slot_offsets[node + 1];
      const auto is_past = [&](Count k) { return p.node_of(p.slots[k]) >= fine_node; };
      return begin == end || is_past(begin) ? begin
             : !is_past(end - 1)            ? end
                                            : first_where(begin, end, is_past);
    };
    next = first_from(stage.first_node);
    last = first_from(stage.last_node);
  }
  const Count first_block = coarse.offsets[node];
  const int length = next < last ? static_cast<int>(coarse.offsets[node + 1] - first_block) : 0;
  double* const result = coarse.values + (first_block * m + Count{i} * length) * m;
  const Index* columns = coarse.indices + first_block;
  double* sums = result;
  if (length <= capacity) {
    const int team = threadIdx.x >> team_bits;
    sums = storage + team * capacity * m;
    Index* copy =
        reinterpret_cast<Index*>(storage + (block_threads >> team_bits) * capacity * m) + team * capacity;
    for (int k = lane; k < length; k += size) copy[k] = columns[k];
    for (int e = lane; e < length * m; e += size) sums[e] = result[e];
    columns = copy;
  }
  __syncwarp();

  for (; __any_sync(whole_warp, next < last); next += size) {
    Source own{};
    if (next + lane < last) {
      own.slot = p.slots[next + lane];
      own.first = product.offsets[p.node_of(own.slot)];
      own.length = static_cast<int>(product.offsets[p.node_of(own.slot) + 1] - own.first);
      if (!HasBlocks) own.weight = p.values[own.slot];
    }
    // Returns the e-th term of a source, with its column.
    const auto read = [&](const Source& source, int e, Index& column) {
      column = product.indices[source.first + e / m];
      const double* terms = product.values +
                            (source.first - stage.first_block + e / m) * (HasBlocks ? p.fine_block * m : 1) +
                            e % m;
      if (!HasBlocks) return source.weight * *terms;
      const float* weights = p.values + p.place(source.slot, 0, i);
      double sum = 0;
#pragma unroll 3
      for (int l = 0; l < p.fine_block; ++l) sum += weights[(l << p.width_bits) * m] * terms[l * m];
      return sum;
    };
    // The first terms of a few sources are read together, before any is added.
    constexpr int batch = 4;
    for (int step = 0; step < size && __any_sync(whole_warp, next + step < last); step += batch) {
      Source sources[batch];
      Index found[batch];
      double terms[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        sources[b] = own.of_lane(step + b, size);
        if (lane < sources[b].length * m) terms[b] = read(sources[b], lane, found[b]);
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        for (int e = lane; e < sources[b].length * m; e += size) {
          if (e >= size) terms[b] = read(sources[b], e, found[b]);
          sums[find_column(columns, length, found[b]) * m + e % m] += terms[b];
        }
        __syncwarp();
      }
    }
  }
  for (int e = lane; sums != result && e < length * m; e += size) result[e] = sums[e];
}

void sum_coarse_rows(Device& device, const GalerkinWork& work) {
  const auto& [a, p, plan, stage, product, coarse] = work;
  const int m = p.coarse_block;
  const Count rows = (stage.last_aggregate - stage.first_aggregate) * m;
  if (rows <= 0) return;
  const double terms = static_cast<double>(plan.product.entries()) * m / a.nodes;
  // A team takes the mean row of A P in one or two steps.
  const int team_bits = terms > 20 || rows * warp_size < device.properties().resident_threads() ? 5
                        : terms > 11                                                            ? 4
                                                                                                : 3;
  const int bytes_per_block =
      (block_threads >> team_bits) * static_cast<int>(m * sizeof(double) + sizeof(Index));
  const int capacity = smaller(static_cast<int>(row_headroom * plan.coarse.entries() / p.coarse_nodes),
                               most_shared_bytes / bytes_per_block);
  const bool has_blocks = m > 1 || p.fine_block > 1;
  launch_blocks(device, has_blocks ? coarse_rows_kernel<true> : coarse_rows_kernel<false>,
                {block_threads, static_cast<std::size_t>(capacity) * bytes_per_block},
                divide_up(rows << team_bits, block_threads), false, p.view(),
                BlockRows{plan.product.offsets.data(), plan.product.indices.data(), product}, stage,
                CoarseRows{rows, plan.coarse.offsets.data(), plan.coarse.indices.data(), coarse}, team_bits,
                capacity);
}

}  // namespace

void sum_galerkin_stage(Device& device, const GalerkinWork& work) {
  sum_product_rows(device, work);
  sum_coarse_rows(device, work);
}

}  // namespace headrace::gpu
