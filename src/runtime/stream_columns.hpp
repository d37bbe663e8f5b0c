// `stream` over the interleaved columns of multivectors, each with scalars and sums of its own. Files that
// use it are PORTABLE.
#pragma once

#include <bit>

#include "runtime/columns.hpp"
#include "runtime/stream.hpp"

#ifdef __CUDACC__
#include "runtime/cuda/column_sums.cuh"
#endif

namespace headrace {

// A step is copied for each column. It has
//   static constexpr int sums                        0 to 4
//   bool begin(int column)                           reads the column's scalars, and returns whether to run
//   void operator()(Count row, Count at, double* sums) const      `at` is row * width + column
// and it may have `resident_blocks`, to keep a GPU's compiler from spending more registers than so many
// leave.

#ifdef __CUDACC__
namespace gpu {

template <class Step>
constexpr int resident_blocks_of() {
  if constexpr (requires { Step::resident_blocks; })
    return blocks_that_fit(Step::resident_blocks, stream_threads);
  return 0;
}

template <class Step>
__global__ void __launch_bounds__(stream_threads, resident_blocks_of<Step>())
    stream_columns_kernel(Count count, int width_bits, Step step, double* results, SumScratch scratch) {
  wait_for_previous_kernel();
  const int width = 1 << width_bits;
  const bool runs = step.begin(threadIdx.x & (width - 1));
  if (!__any_sync(whole_warp, runs)) return;
  double sums[larger(Step::sums, 1)] = {};
#pragma unroll 2
  for (Count at = runs ? thread_in_grid() : count; at < count; at += threads_in_grid())
    step(at >> width_bits, at, sums);
  if constexpr (Step::sums > 0) {
    if (results != nullptr) grid_group_sums(sums, width, width, 1, scratch, results);
  }
}

}  // namespace gpu
#endif

namespace cpu {

struct StreamColumnSums {
  StreamSums columns[max_vectors];

  void operator+=(const StreamColumnSums& other) {
    for (int c = 0; c < max_vectors; ++c) columns[c] += other.columns[c];
  }
};

// Width is 1, or 0 for any.
template <class Step, int Width>
struct StepOfColumn {
  static constexpr int sums = Step::sums;
  Step step;
  int width;
  int column;

  void operator()(Count row, double* totals) const {
    step(row, Width == 1 ? row : row * width + column, totals);
  }
};

template <class Step>
void stream_columns(Device& device, Extent extent, const Step& step, double* results) {
  const auto [rows, width] = extent;
  std::vector<Step> steps(width, step);
  bool runs[max_vectors] = {};
  for (int c = 0; c < width; ++c) runs[c] = steps[c].begin(c);
  if (std::ranges::count(runs, true) == 0) return;
  // A piece stays in the first-level cache from one column to the next.
  const Count length = width == 1 ? 1024 : 512 / width;
  StreamColumnSums all;
  if (width == 1) {
    all.columns[0] = sum_pieces(device, divide_up(rows, length), 3 * rows, [&](Count piece) {
      return stream_piece(StepOfColumn<Step, 1>{steps[0], 1, 0}, Range::of_piece(piece, length, rows));
    });
  } else {
    constexpr Count run_rows = 2048;
    all = sum_pieces(device, divide_up(rows, run_rows), 3 * extent.size(), [&](Count piece) {
      const Range run = Range::of_piece(piece, run_rows, extent.rows);
      StreamColumnSums sums;
      for (Count first = run.first; first < run.last; first += length) {
        for (int c = 0; c < extent.width; ++c) {
          if (!runs[c]) continue;
          sums.columns[c] += stream_piece(StepOfColumn<Step, 0>{steps[c], extent.width, c},
                                          {first, smaller(first + length, run.last)});
        }
      }
      return sums;
    });
  }
  for (int i = 0; results != nullptr && i < Step::sums * width; ++i)
    results[i] = all.columns[i % width].values[i / width];
}

}  // namespace cpu

// Queues the step for each row of each column that runs. Unless `results` is null or none runs, sum n of
// column c goes to results[n * width + c].
template <class Step>
void stream_columns(Device& device, Extent extent, const Step& step, double* results = nullptr) {
#ifdef __CUDACC__
  if (device.is_gpu()) {
    return gpu::launch(device, gpu::stream_columns_kernel<Step>, {gpu::stream_threads}, extent.size(),
                       extent.size(), std::countr_zero(static_cast<unsigned>(extent.width)), step, results,
                       gpu::cuda_device(device).sum_scratch());
  }
#endif
  cpu::stream_columns(device, extent, step, results);
}

}  // namespace headrace
