// The inventory, taken so that no broken OpenCL driver can end or hang the command.
#pragma once

#include <string>

#include "headrace/probe.hpp"

namespace headrace::cli {

enum class Wanted { all, all_to_start, first_gpu };

// `device` is as --device has it. With `first_gpu`, OpenCL is not asked where CUDA has one. Call this before
// any thread or driver has started.
Inventory find_devices(const std::string& device, Wanted wanted = Wanted::all);

}  // namespace headrace::cli
