#pragma once

#include <cuda_runtime_api.h>

#include "probe/rig.hpp"

namespace headrace::probe {

struct Operands {
  Word* array;
  // A copy's target, or else the results.
  Word* out;
  cudaTextureObject_t texture = 0;
};

// Queues the run on the current device.
void launch(const Run& run, const Operands& operands, cudaStream_t stream);
// Lets the kernel with working sets in shared memory take this much.
void allow_shared_memory(int bytes);

}  // namespace headrace::probe
