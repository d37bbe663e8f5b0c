// A thread to each node. No address but a coded row's depends on a load, so a whole batch is in flight at
// once.
#include "sparse/cuda/product.cuh"
#include "sparse/layouts/diagonals.hpp"

namespace headrace::gpu {
namespace {

constexpr int block_threads = 256;
// Diagonals in flight, and blocks to a multiprocessor. With more blocks the compiler has too few registers to
// keep the loads in flight, and that measured slower.
template <int Block>
constexpr int diagonals_in_flight = Block == 1 ? 8 : 2;
template <int Block>
constexpr int resident_blocks = blocks_that_fit(Block == 1 ? 5 : 3, block_threads);

template <int Block>
__global__ void __launch_bounds__(block_threads, resident_blocks<Block>)
    diagonals_kernel(const __grid_constant__ DiagonalsView matrix, Product product, SumScratch scratch) {
  constexpr int batch = diagonals_in_flight<Block>;
  static_assert(DiagonalsView::max_diagonals % batch == 0);
  wait_for_previous_kernel();
  if (product.is_skipped()) return;
  const unsigned nodes = matrix.nodes;
  const unsigned step = gridDim.x * block_threads;
  const auto place_of = [&](unsigned node) -> unsigned {
    return matrix.codes != nullptr && node < nodes ? read_once(matrix.codes + node) : node;
  };

  double share = 0;
  unsigned node = blockIdx.x * block_threads + threadIdx.x;
  for (unsigned next_place = place_of(node); node < nodes; node += step) {
    const double* values = matrix.values + next_place;
    next_place = place_of(node + step);
    double sums[Block] = {};
    for (int first = 0; first < matrix.count; first += batch) {
      double value[batch][Block][Block];
      double x[batch][Block];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const DiagonalsView::Diagonal& diagonal = matrix.diagonals[first + b];
        const unsigned column = node + diagonal.offset;
        const bool exists = first + b < matrix.count && column < static_cast<unsigned>(matrix.column_nodes);
#pragma unroll
        for (int j = 0; j < Block; ++j) {
          x[b][j] = exists ? product.x[column * Block + j] : 0;
#pragma unroll
          for (int i = 0; i < Block; ++i) {
            value[b][i][j] = exists ? __ldg(values + matrix.start_of(diagonal, i, j, Block)) : 0;
          }
        }
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
#pragma unroll
        for (int e = 0; e < Block * Block; ++e) {
          sums[e / Block] =
              add_unless_padding(sums[e / Block], value[b][e / Block][e % Block], x[b][e % Block]);
        }
      }
    }
#pragma unroll
    for (int i = 0; i < Block; ++i) share += product.finish(node * Block + i, sums[i]);
  }
  finish_dot(share, product, scratch);
}

}  // namespace

void multiply(Device& device, const DiagonalsView& matrix, const Product& product) {
  with_node_block(matrix.block, [&](auto block) {
    launch(device, diagonals_kernel<block()>, {block_threads}, matrix.nodes, matrix, product,
           cuda_device(device).sum_scratch());
  });
}

}  // namespace headrace::gpu
