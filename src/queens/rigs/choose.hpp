// From a device's name to open rigs.
#pragma once

#include <string>
#include <vector>

#include "queens/rigs/rig.hpp"

namespace headrace::queens {

using Rigs = std::vector<std::unique_ptr<Rig>>;

enum class Spreading { one_device, all_gpus };

// Whether "auto" should look for a GPU, for work that keeps one CPU thread busy so long.
bool repays_a_gpu(double thread_seconds, int threads);

bool is_automatic(const std::string& device);

// "auto" is CUDA's GPUs, or else OpenCL's, or else the CPU. A device that is named and missing is a
// DeviceError. `notes` gets why "auto" did without a GPU.
Rigs open_rigs(const std::string& device, int threads, Spreading spreading, std::vector<std::string>& notes);

}  // namespace headrace::queens
