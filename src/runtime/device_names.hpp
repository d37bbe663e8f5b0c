// What ContextOptions::device may say.
#pragma once

#include <string>
#include <vector>

#include "headrace/context.hpp"

namespace headrace {

enum class DeviceKind { automatic, cpu, cuda, opencl };

struct DeviceNames {
  DeviceKind kind = DeviceKind::automatic;
  // Empty where no number is given.
  std::vector<int> ordinals;
};

// Throws InputError for any other text.
DeviceNames parse_any_device(const std::string& device);
// For a Context, and so a DeviceError for OpenCL.
DeviceNames parse_device_names(const ContextOptions& options);

// The bus address of each GPU that CUDA shows, by ordinal. It starts none of them.
std::vector<std::string> list_gpus();

}  // namespace headrace
