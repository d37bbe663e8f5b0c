// All kernels are built for the same architectures, so this one shows whether any of them can run.
#include "runtime/cuda/check.hpp"
#include "runtime/cuda/cuda_device.hpp"

namespace headrace::gpu {
namespace {

__global__ void do_nothing() {}

}  // namespace

void require_device_code() {
  cudaFuncAttributes code{};
  check(cudaFuncGetAttributes(&code, do_nothing), "load the code for this card");
}

}  // namespace headrace::gpu
