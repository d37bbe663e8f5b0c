#include "runtime/opencl/platforms.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include <dlfcn.h>
#include <fmt/format.h>

#include "runtime/descriptions.hpp"

namespace headrace::opencl {
namespace {

// The variable names a folder of them, or one.
std::vector<std::filesystem::path> driver_files() {
  const char* chosen = std::getenv("OCL_ICD_VENDORS");
  const std::filesystem::path place = chosen != nullptr ? chosen : "/etc/OpenCL/vendors";
  std::error_code no_folder;
  const std::filesystem::directory_iterator entries(place, no_folder);
  if (no_folder) return {place};
  return {begin(entries), end(entries)};
}

// The loader passes over a driver that it cannot load, and says nothing.
std::vector<std::string> unloadable_drivers() {
  std::vector<std::string> advice;
  for (const std::filesystem::path& file : driver_files()) {
    std::string library;
    if (file.extension() != ".icd" || !std::getline(std::ifstream(file), library)) continue;
    if (dlopen(printable(library).c_str(), RTLD_LAZY) != nullptr) continue;
    advice.push_back(printable(fmt::format(
        "OpenCL: the driver in {} cannot be loaded ({}); reinstall or remove it", file.string(), dlerror())));
  }
  return advice;
}

void add_platform(cl_platform_id platform, Found& found) {
  const std::string name = printable(text_from(
      [&](auto... answer) { return api().clGetPlatformInfo(platform, CL_PLATFORM_NAME, answer...); }));
  cl_uint count = 0;
  cl_int status = api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  std::vector<cl_device_id> devices(status == CL_SUCCESS ? count : 0);
  if (!devices.empty())
    status = api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);

  if (status != CL_SUCCESS && status != CL_DEVICE_NOT_FOUND) {
    found.advice.push_back(
        fmt::format("OpenCL: the platform '{}' fails with {}; reinstall or remove its driver", name,
                    status_name(status)));
  } else if (devices.empty()) {
    found.advice.push_back(fmt::format(
        "OpenCL: the platform '{}' has no device; see that you may open its card in /dev, and write to "
        "your cache folder",
        name));
  } else {
    for (cl_device_id device : devices) found.devices.push_back({platform, device, name});
  }
}

Found search() {
  if (!api().missing.empty()) return {.advice = {"OpenCL: " + api().missing}};
  cl_uint count = 0;
  if (api().clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) count = 0;
  std::vector<cl_platform_id> platforms(count);
  if (count > 0 && api().clGetPlatformIDs(count, platforms.data(), nullptr) != CL_SUCCESS) platforms.clear();

  Found found = {.advice = unloadable_drivers()};
  if (platforms.empty())
    found.advice.emplace_back(
        "OpenCL: no platform is installed; install your card's driver, or pocl-opencl-icd");
  for (cl_platform_id platform : platforms) add_platform(platform, found);
  std::ranges::stable_partition(found.devices, [](const FoundDevice& one) {
    return (property<cl_device_type>(one.device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
  });
  return found;
}

}  // namespace

const Found& find_devices() {
  static const Found found = search();
  return found;
}

Inventory list_devices() {
  Inventory inventory = {.advice = find_devices().advice};
  for (int ordinal = 0; ordinal < std::ssize(find_devices().devices); ++ordinal)
    inventory.devices.push_back(describe_device(ordinal));
  return inventory;
}

}  // namespace headrace::opencl
