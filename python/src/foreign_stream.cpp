#include "foreign_stream.hpp"

#ifdef __CUDACC__
#include "runtime/cuda/check.hpp"
#endif

namespace headrace::python {

int finish_foreign_stream([[maybe_unused]] void* stream, [[maybe_unused]] const void* memory) {
#ifdef __CUDACC__
  gpu::check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "wait for the caller's stream");
  cudaPointerAttributes place{};
  gpu::check(cudaPointerGetAttributes(&place, memory), "find the GPU of an array");
  return place.device;
#else
  // Opening it will say that this build has no CUDA.
  return 0;
#endif
}

}  // namespace headrace::python
