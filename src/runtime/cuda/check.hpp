// CUDA's error codes as the library's errors.
#pragma once

#include <cuda_runtime_api.h>

namespace headrace::gpu {

// `action` completes "failed to ...".
[[noreturn]] void fail(cudaError_t error, const char* action);

inline void check(cudaError_t error, const char* action) {
  if (error != cudaSuccess) fail(error, action);
}

}  // namespace headrace::gpu
