// Where each back end's DeviceInfo comes from. Describing a device does not start it.
#pragma once

#include <filesystem>
#include <string>

#include "headrace/probe.hpp"

namespace headrace {

class Device;

// Calls into OpenCL code stand behind `if constexpr (with_opencl)`, so that a build without it links.
inline constexpr bool with_opencl = HEADRACE_WITH_OPENCL;

// Linux's numbers for the hardware threads that this process may use, in rising order.
std::vector<int> allowed_cpus();
DeviceInfo describe_cpu();
// Of one that is open.
DeviceInfo describe(const Device& device);

// Each lists the back end's devices, and says why where there are none or some are missing.
Inventory list_cuda();
Inventory list_opencl();

// Fills in the link from the bus address, where the kernel shows it under `folder`.
void describe_link(DeviceInfo& device, const std::filesystem::path& folder = "/sys/bus/pci/devices");

// A driver's text, with nothing that a terminal would act on and no spaces at its ends.
std::string printable(std::string text);

// Only in a build that has the back end.
namespace gpu {
const DeviceInfo& describe_device(int ordinal);
Inventory list_devices();
}  // namespace gpu
namespace opencl {
Inventory list_devices();
void start_and_close(int ordinal);
}  // namespace opencl

}  // namespace headrace
