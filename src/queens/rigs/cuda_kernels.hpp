#pragma once

#include "queens/kernels/entries.hpp"
#include "runtime/device.hpp"

namespace headrace::queens {

// Loads the kernel, and lets it take all the shared memory that a block may have.
void prepare_cuda_kernel(const Device& device, Kernel kernel);
void launch_cuda_kernel(Device& device, const Launch& launch, const Arrays& arrays);

}  // namespace headrace::queens
