// The devices of all OpenCL platforms, in the order that numbers them.
#pragma once

#include <vector>

#include "headrace/probe.hpp"
#include "runtime/opencl/api.hpp"

namespace headrace::opencl {

struct FoundDevice {
  cl_platform_id platform;
  cl_device_id device;
  std::string platform_name;
};

struct Found {
  // GPUs come first, so that opencl:0 is one wherever there is any.
  std::vector<FoundDevice> devices;
  std::vector<std::string> advice;
};

const Found& find_devices();
DeviceInfo describe_device(int ordinal);

}  // namespace headrace::opencl
