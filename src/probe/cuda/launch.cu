#include <cuda_runtime.h>

#include "probe/cuda/launch.hpp"
#include "runtime/cuda/check.hpp"

namespace headrace::probe {
namespace {

__device__ Word chase_texture(Job job, Word thread, cudaTextureObject_t texture) {
  HEADRACE_CHASE(job, thread, tex1Dfetch<Word>(texture, static_cast<int>(place)));
}

template <Kernel Which, Word PrivateWords = 1>
__global__ void __launch_bounds__(most_block_threads) measure_kernel(Job job, Operands operands) {
  const Word thread = blockIdx.x * blockDim.x + threadIdx.x;
  [[maybe_unused]] auto* quads = reinterpret_cast<Quad*>(operands.array);
  if constexpr (Which == Kernel::write) {
    write_stream(job, thread, quads);
  } else if constexpr (Which == Kernel::copy) {
    copy_stream(job, thread, quads, reinterpret_cast<Quad*>(operands.out));
  } else {
    Word value = 0;
    if constexpr (Which == Kernel::read) value = read_stream(job, thread, quads);
    if constexpr (Which == Kernel::compute) value = compute_stream(job, thread, quads);
    if constexpr (Which == Kernel::chase) value = chase(job, thread, operands.array);
    if constexpr (Which == Kernel::chase_texture) value = chase_texture(job, thread, operands.texture);
    if constexpr (Which == Kernel::chase_ahead) value = chase_ahead(job, thread, operands.array);
    if constexpr (Which == Kernel::churn_global) value = churn_global(job, thread, operands.array);
    if constexpr (Which == Kernel::churn_private) {
      Word set[PrivateWords];
      value = churn_private(job, thread, set);
    }
    if constexpr (Which == Kernel::churn_shared) {
      extern __shared__ Word sets[];
      value = churn_shared(job, thread, sets);
    }
    deliver(job, thread, value, operands.out);
  }
}

using Entry = void (*)(Job, Operands);

template <std::size_t Index = 0>
Entry private_entry(Word words) {
  constexpr Word own_words = working_set_words[Index];
  if constexpr (Index + 1 < working_set_words.size()) {
    if (words > own_words) return private_entry<Index + 1>(words);
  }
  return measure_kernel<Kernel::churn_private, own_words>;
}

Entry entry_of(const Run& run) {
  switch (run.kernel) {
    case Kernel::write:
      return measure_kernel<Kernel::write>;
    case Kernel::read:
      return measure_kernel<Kernel::read>;
    case Kernel::copy:
      return measure_kernel<Kernel::copy>;
    case Kernel::compute:
      return measure_kernel<Kernel::compute>;
    case Kernel::chase:
      return measure_kernel<Kernel::chase>;
    case Kernel::chase_texture:
      return measure_kernel<Kernel::chase_texture>;
    case Kernel::chase_ahead:
      return measure_kernel<Kernel::chase_ahead>;
    case Kernel::churn_private:
      return private_entry(run.job.words);
    case Kernel::churn_shared:
      return measure_kernel<Kernel::churn_shared>;
    case Kernel::churn_global:
      return measure_kernel<Kernel::churn_global>;
    case Kernel::idle:
      break;
  }
  return measure_kernel<Kernel::idle>;
}

}  // namespace

void launch(const Run& run, const Operands& operands, cudaStream_t stream) {
  cudaLaunchConfig_t config{};
  config.gridDim = run.blocks;
  config.blockDim = run.block_threads;
  config.dynamicSmemBytes = run.shared_bytes();
  config.stream = stream;
  gpu::check(cudaLaunchKernelEx(&config, entry_of(run), run.job, operands), "launch a kernel");
}

void allow_shared_memory(int bytes) {
  gpu::check(cudaFuncSetAttribute(measure_kernel<Kernel::churn_shared>,
                                  cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
             "reserve shared memory");
}

}  // namespace headrace::probe
