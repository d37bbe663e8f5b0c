#include "runtime/cuda/check.hpp"

#include <string>

#include <fmt/format.h>

#include "headrace/error.hpp"

namespace headrace::gpu {

void fail(cudaError_t error, const char* action) {
  // Clears the error, so that the caller's next CUDA call does not report it again.
  cudaGetLastError();
  std::string message = fmt::format("CUDA failed to {}: {}", action, cudaGetErrorString(error));
  if (error == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  if (error == cudaErrorNoKernelImageForDevice) {
    message += "; build Headrace again with this card in CMAKE_CUDA_ARCHITECTURES";
  }
  if (error == cudaErrorInsufficientDriver)
    message += fmt::format("; update it to one for CUDA {}", CUDART_VERSION / 1000);
  if (error == cudaErrorUnsupportedPtxVersion)
    message += "; update the driver, or build again with this card in CMAKE_CUDA_ARCHITECTURES";
  throw DeviceError(message);
}

}  // namespace headrace::gpu
