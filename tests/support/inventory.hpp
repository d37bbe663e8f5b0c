// For tests that run on a device of the inventory, OpenCL's included.
#pragma once

#include "headrace/probe.hpp"
#include "support/devices.hpp"

namespace headrace::testing {

// For SetUp. A missing device is a skip, or a failure with HEADRACE_REQUIRE_GPU=1 or
// HEADRACE_REQUIRE_OPENCL=1.
inline void require_device(const std::string& name, DeviceInfo& device) {
  try {
    device = take_inventory({name}).devices.at(0);
  } catch (const DeviceError& error) {
    if (is_set(name == "opencl" ? "HEADRACE_REQUIRE_OPENCL" : "HEADRACE_REQUIRE_GPU")) FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
}

}  // namespace headrace::testing
