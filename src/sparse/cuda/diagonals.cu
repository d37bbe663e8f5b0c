// A thread to each node. No address but a coded row's depends on a load, so a whole batch is in flight at
// once.
#include "sparse/cuda/product.cuh"
#include "sparse/layouts/diagonals.hpp"

namespace headrace::gpu {
namespace {

constexpr int block_threads = 256;

// Diagonals in flight, and blocks to a multiprocessor. With more blocks the compiler has too few registers to
// keep the loads in flight, and that measured slower.
template <class Real, class Form>
struct Tuning {
  static constexpr bool is_single = sizeof(Real) == sizeof(float);
  static constexpr int batch = Form::side == 1 ? 8 : is_single || Form::is_complex ? 4 : 2;
  static constexpr int resident_blocks =
      blocks_that_fit(Form::side == 1 ? (is_single ? 6 : 5) : 3, block_threads);
};

template <class Form, class Pass, class Real = typename Pass::Real>
__global__ void __launch_bounds__(block_threads, Tuning<Real, Form>::resident_blocks)
    diagonals_kernel(const __grid_constant__ DiagonalsView matrix, const Real* all_values, Pass pass,
                     SumScratch scratch) {
  constexpr int batch = Tuning<Real, Form>::batch;
  static_assert(DiagonalsView::max_diagonals % batch == 0);
  wait_for_previous_kernel();
  if (pass.is_skipped()) return;
  const unsigned nodes = matrix.nodes;
  const unsigned step = gridDim.x * block_threads;
  const auto place_of = [&](unsigned node) -> unsigned {
    return matrix.codes != nullptr && node < nodes ? read_once(matrix.codes + node) : node;
  };

  double share = 0;
  unsigned node = blockIdx.x * block_threads + threadIdx.x;
  for (unsigned next_place = place_of(node); node < nodes; node += step) {
    const Real* values = all_values + next_place;
    next_place = place_of(node + step);
    Real sums[Form::side] = {};
    for (int first = 0; first < matrix.count; first += batch) {
      Real value[batch][Form::stored];
      Real x[batch][Form::side];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const Diagonal& diagonal = matrix.diagonals[first + b];
        const unsigned column = node + diagonal.offset;
        const bool exists = first + b < matrix.count && column < static_cast<unsigned>(matrix.column_nodes);
#pragma unroll
        for (int j = 0; j < Form::side; ++j) x[b][j] = exists ? pass.x[column * Form::side + j] : 0;
#pragma unroll
        for (int e = 0; e < Form::stored; ++e)
          value[b][e] = exists ? matrix.read<Form>(values, diagonal, e) : 0;
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) add_block<Form>(sums, value[b], x[b]);
    }
    share += finish_node(pass, node, sums);
  }
  finish_dot(share, pass, scratch);
}

template <class Pass>
void launch_diagonals(Device& device, const DiagonalsView& matrix, const typename Pass::Real* values,
                      const Pass& pass) {
  with_block_form(matrix, [&](auto form) {
    launch(device, diagonals_kernel<decltype(form), Pass>, {block_threads}, matrix.nodes, matrix, values,
           pass, cuda_device(device).sum_scratch());
  });
}

}  // namespace

void multiply(Device& device, const DiagonalsView& matrix, const Product& product) {
  launch_diagonals(device, matrix, matrix.values, product);
}

void sweep(Device& device, const DiagonalsView& matrix, const float* values, const Sweep& sweep) {
  launch_diagonals(device, matrix, values, sweep);
}

}  // namespace headrace::gpu
