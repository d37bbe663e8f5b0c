// Each block keeps its rows of the matrix and of every vector in shared memory. Blocks meet twice an
// iteration, and each meeting is the reduction itself: every block posts its sum, and every block adds up all
// that were posted.
#include <cuda/atomic>

#include "solve/krylov/fast_cg/resident.hpp"
#include "sparse/cuda/row_sums.cuh"

namespace headrace::gpu {
namespace {

using View = ResidentCgView;

// Reads of p that a thread has in flight.
constexpr int gather_batch = 8;

struct BlockRows {
  Index first_row;
  int rows;
  int entries;
  double* values;
  double* terms;
  double* x;
  double* z;
  double* p;
  double* q;
  double* row_scales;
  Index* columns;
  int* starts;
};

__device__ __forceinline__ BlockRows load_rows(const View& view, const CgVectors& v) {
  extern __shared__ double storage[];
  BlockRows own;
  own.first_row = view.first_rows[blockIdx.x];
  own.rows = view.first_rows[blockIdx.x + 1] - own.first_row;
  const Count first_entry = view.csr.offsets[own.first_row];
  own.entries = static_cast<int>(view.csr.offsets[own.first_row + own.rows] - first_entry);
  own.values = storage;
  own.terms = own.values + own.entries;
  own.x = own.terms + own.entries;
  own.z = own.x + own.rows;
  own.p = own.z + own.rows;
  own.q = own.p + own.rows;
  own.row_scales = own.q + own.rows;
  own.columns = reinterpret_cast<Index*>(own.row_scales + own.rows);
  own.starts = own.columns + own.entries;

  for (int k = threadIdx.x; k < own.entries; k += blockDim.x) {
    own.values[k] = view.csr.values[first_entry + k];
    own.columns[k] = view.csr.indices[first_entry + k];
  }
  for (int i = threadIdx.x; i <= own.rows; i += blockDim.x) {
    own.starts[i] = static_cast<int>(view.csr.offsets[own.first_row + i] - first_entry);
  }
  for (int i = threadIdx.x; i < own.rows; i += blockDim.x) {
    own.x[i] = v.x[own.first_row + i];
    own.z[i] = v.u[own.first_row + i];
    own.p[i] = v.p[own.first_row + i];
    own.row_scales[i] = v.row_scales[own.first_row + i];
  }
  return own;
}

template <class Direction>
__device__ __forceinline__ void multiply_entries(const BlockRows& own, const Direction& direction_at) {
  for (int first = threadIdx.x; first < own.entries; first += gather_batch * blockDim.x) {
    double factors[gather_batch];
#pragma unroll
    for (int b = 0; b < gather_batch; ++b) {
      const int k = first + b * blockDim.x;
      factors[b] = k < own.entries ? direction_at(own.columns[k]) : 0;
    }
#pragma unroll
    for (int b = 0; b < gather_batch; ++b) {
      const int k = first + b * blockDim.x;
      if (k < own.entries) own.terms[k] = own.values[k] * factors[b];
    }
  }
}

__device__ __forceinline__ void post(View::Mail* place, double sum, std::uint32_t stamp) {
  const std::uint64_t mark = std::uint64_t{stamp} << 32;
  const std::uint64_t low = mark | static_cast<std::uint32_t>(__double2loint(sum));
  const std::uint64_t high = mark | static_cast<std::uint32_t>(__double2hiint(sum));
  asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(place), "l"(low), "l"(high) : "memory");
}

// The whole warp waits for every block's mail, and adds it up.
__device__ __forceinline__ double collect(const View::Mail* mail, std::uint32_t stamp) {
  constexpr int per_lane = View::max_blocks / warp_size;
  const std::uint64_t mark = std::uint64_t{stamp} << 32;
  while (true) {
    View::Mail seen[per_lane];
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      const unsigned block = k * warp_size + threadIdx.x % warp_size;
      seen[k] = {{mark, mark}};
      if (block < gridDim.x) {
        asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                     : "=l"(seen[k].words[0]), "=l"(seen[k].words[1])
                     : "l"(mail + block)
                     : "memory");
      }
    }
    bool is_complete = true;
    double sum = 0;
#pragma unroll
    for (const View::Mail& one : seen) {
      is_complete &= one.words[0] >> 32 == stamp && one.words[1] >> 32 == stamp;
      sum += __hiloint2double(static_cast<int>(one.words[1]), static_cast<int>(one.words[0]));
    }
    if (__all_sync(whole_warp, is_complete)) return group_sum(sum);
  }
}

// Replaces `values` by their sums over the grid, in every thread. With Publishes, every block then also sees
// what the others wrote before. Two meetings that alternate may each reuse their mail: no block can post
// again before all have posted to the other, and so have finished reading.
template <bool Publishes, int N>
__device__ __forceinline__ void meet(double (&values)[N], View::Mail* mail, std::uint32_t stamp) {
  __shared__ double totals[N];
  const unsigned warp = threadIdx.x / warp_size;
  const bool leads = threadIdx.x % warp_size == 0;
  double sum = block_sums(values);
  if (warp < N) {
    if (gridDim.x > 1) {
      const bool fences = Publishes && warp == 0;
      if (fences) cuda::atomic_thread_fence(cuda::memory_order_release, cuda::thread_scope_device);
      if (leads) post(mail + warp * gridDim.x + blockIdx.x, sum, stamp);
      sum = collect(mail + warp * gridDim.x, stamp);
      if (fences) cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
    }
    if (leads) totals[warp] = sum;
  }
  __syncthreads();
#pragma unroll
  for (int n = 0; n < N; ++n) values[n] = totals[n];
}

__global__ void __launch_bounds__(View::max_threads, 1)
    resident_cg_kernel(View view, CgVectors v, CgScalars scalars, int count, std::uint32_t stamp) {
  CgState state = *scalars.state;
  const BlockRows own = load_rows(view, v);
  const int lanes = lanes_per_row(own.rows, own.entries);
  IterationRecord record;

  for (int iteration = 0; iteration < count && state.is_running(); ++iteration) {
    ++stamp;
    if (gridDim.x == 1) {
      __syncthreads();
      multiply_entries(own, [&](Index column) { return own.p[column]; });
    } else if (iteration == 0) {
      multiply_entries(own, [&](Index column) { return v.p[column]; });
    } else {
      multiply_entries(own, [&](Index column) {
        const auto [z, p] = reinterpret_cast<const double2*>(view.directions)[column];
        return fma(record.beta, p, z);
      });
    }
    __syncthreads();

    double curvature[1] = {};
    sum_rows(own.terms, own.starts, own.rows, lanes, [&](int i, double sum) {
      own.q[i] = sum;
      curvature[0] = fma(own.p[i], sum, curvature[0]);
    });
    // The curvature depends on every read of `directions`, so those are over once all blocks have posted it.
    meet<false>(curvature, view.mail, stamp);
    const double alpha = state.step_length(curvature[0]);

    ResidualSums share;
    for (int i = threadIdx.x; i < own.rows; i += blockDim.x) {
      own.z[i] = v.diagonal.update_row(own.z[i], own.q[i], own.row_scales[i], alpha, share);
      if (gridDim.x > 1) view.directions[own.first_row + i] = {own.z[i], own.p[i]};
    }
    double sums[3] = {share.rho, share.squares.plain, share.squares.scaled};
    meet<true>(sums, view.mail + gridDim.x, stamp);

    if (!state.advance(curvature[0], alpha, {sums[0], {sums[1], sums[2]}}, record)) break;
    if (thread_in_grid() == 0) scalars.record[iteration] = record;
    for (int i = threadIdx.x; i < own.rows; i += blockDim.x) {
      own.x[i] = fma(record.alpha, own.p[i], own.x[i]);
      own.p[i] = fma(record.beta, own.p[i], own.z[i]);
    }
  }

  for (int i = threadIdx.x; i < own.rows; i += blockDim.x) {
    v.x[own.first_row + i] = own.x[i];
    v.u[own.first_row + i] = own.z[i];
    v.p[own.first_row + i] = own.p[i];
  }
  if (thread_in_grid() == 0) *scalars.next_state = state;
}

}  // namespace

std::size_t resident_cg_capacity(Device& device) {
  cudaFuncAttributes code{};
  check(cudaFuncGetAttributes(&code, resident_cg_kernel), "load a kernel");
  const std::size_t capacity = device.properties().shared_bytes_per_block - code.sharedSizeBytes;
  check(cudaFuncSetAttribute(resident_cg_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(capacity)),
        "reserve shared memory");
  return capacity;
}

void run_resident_cg(Device& device, const ResidentCgView& view, const CgVectors& vectors,
                     const CgScalars& scalars, int count, std::uint32_t last_stamp) {
  // A cooperative launch runs all blocks at once, or fails: they wait for each other.
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = view.blocks;
  config.blockDim = view.threads;
  config.dynamicSmemBytes = view.shared_bytes;
  config.stream = stream_of(device);
  config.attrs = &cooperative;
  config.numAttrs = 1;
  check(cudaLaunchKernelEx(&config, resident_cg_kernel, view, vectors, scalars, count, last_stamp),
        "launch a kernel");
}

}  // namespace headrace::gpu
