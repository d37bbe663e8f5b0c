// Measured ceilings on disk, in a small file for each kind of device. docs/probe.md has the format.
#pragma once

#include <filesystem>

#include "headrace/probe.hpp"

namespace headrace {

// Empty where the environment names no folder for it.
std::filesystem::path ceiling_path(const DeviceInfo& device);

// Holds nothing where the file is missing, damaged, of another version or for another device.
Ceilings read_ceilings(const DeviceInfo& device);
// Those that are measured. The file appears whole or not at all. Throws IoError.
void write_ceilings(const DeviceInfo& device, const Ceilings& ceilings);

}  // namespace headrace
