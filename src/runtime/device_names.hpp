// What ContextOptions::device may say.
#pragma once

#include <exception>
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
// Whether NVIDIA's driver is there and does not deny having a card, be that usable or not.
bool may_have_gpu();
// For Context::notes.
std::string note_on_unused_gpu(const std::exception& cause);

}  // namespace headrace
