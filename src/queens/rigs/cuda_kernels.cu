#include "queens/rigs/cuda_kernels.hpp"
#include "runtime/cuda/launch.cuh"

namespace headrace::queens {
namespace {

template <Kernel Which>
__global__ void __launch_bounds__(most_block_threads) queens_kernel(Job job, Arrays arrays) {
  extern __shared__ Quad shared[];
  run_kernel<Which>(job, {blockIdx.x, threadIdx.x, blockDim.x, 0}, arrays, shared);
}

auto entry_of(Kernel kernel) {
  const std::array entries = {queens_kernel<Kernel::expand_tasks>, queens_kernel<Kernel::count_tasks>,
                              queens_kernel<Kernel::search_boards>, queens_kernel<Kernel::search_phase>};
  return entries.at(static_cast<int>(kernel));
}

}  // namespace

void prepare_cuda_kernel(const Device& device, Kernel kernel) {
  gpu::check(cudaFuncSetAttribute(entry_of(kernel), cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  static_cast<int>(device.properties().shared_bytes_per_block)),
             "reserve shared memory");
}

void launch_cuda_kernel(Device& device, const Launch& launch, const Arrays& arrays) {
  gpu::launch_blocks(device, entry_of(launch.kernel),
                     {launch.block_threads, sizeof(Word) * launch.shared_words}, launch.blocks, false,
                     launch.job, arrays);
}

}  // namespace headrace::queens
