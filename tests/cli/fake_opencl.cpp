// An OpenCL driver with one GPU that cannot be started. Each of its properties is the file of that number in
// the current folder. A file named `crash`, `crash_at_start` or `fail` makes the platform do so.
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

namespace {

cl_int answer(const std::string& value, std::size_t room, void* place, std::size_t* needed) {
  if (place != nullptr && room < value.size()) return CL_INVALID_VALUE;
  if (place != nullptr) value.copy(static_cast<char*>(place), value.size());
  if (needed != nullptr) *needed = value.size();
  return CL_SUCCESS;
}

cl_int platform_info(cl_platform_id /*platform*/, cl_platform_info name, std::size_t room, void* place,
                     std::size_t* needed) {
  return answer(std::string(name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Fake") + '\0', room, place,
                needed);
}

cl_int device_info(cl_device_id /*device*/, cl_device_info name, std::size_t room, void* place,
                   std::size_t* needed) {
  std::ifstream file(std::to_string(name), std::ios::binary);
  return file ? answer({std::istreambuf_iterator<char>(file), {}}, room, place, needed) : CL_INVALID_VALUE;
}

// The loader finds a driver's functions through the first member of each handle.
cl_icd_dispatch functions;
cl_icd_dispatch* only_object = &functions;

template <class Handle>
cl_int list_one(Handle* handles, cl_uint* count) {
  if (handles != nullptr) handles[0] = reinterpret_cast<Handle>(&only_object);
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int list_platforms(cl_uint /*room*/, cl_platform_id* platforms, cl_uint* count) {
  functions.clGetPlatformInfo = platform_info;
  functions.clGetDeviceInfo = device_info;
  functions.clGetDeviceIDs = [](auto, auto, auto, cl_device_id* devices, cl_uint* found) {
    if (std::filesystem::exists("crash")) std::abort();
    return std::filesystem::exists("fail") ? CL_OUT_OF_RESOURCES : list_one(devices, found);
  };
  functions.clCreateContext = [](auto, auto, auto, auto, auto, cl_int* status) -> cl_context {
    if (std::filesystem::exists("crash_at_start")) std::abort();
    *status = CL_DEVICE_NOT_AVAILABLE;
    return nullptr;
  };
  return list_one(platforms, count);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the loader's name
void* clGetExtensionFunctionAddress(const char* name) {
  if (std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return reinterpret_cast<void*>(list_platforms);
  return std::strcmp(name, "clGetPlatformInfo") == 0 ? reinterpret_cast<void*>(platform_info) : nullptr;
}
