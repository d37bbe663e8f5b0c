#include "runtime/opencl/api.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "headrace/error.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::opencl {
namespace {

Api load() {
  Api loaded;
  void* library = dlopen("libOpenCL.so.1", RTLD_NOW);
  if (library == nullptr) {
    loaded.missing =
        "libOpenCL.so.1 cannot be loaded; install ocl-icd-libopencl1 and your card's OpenCL driver";
    return loaded;
  }
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function == nullptr)
      loaded.missing = fmt::format("libOpenCL.so.1 lacks {}; install ocl-icd-libopencl1", name);
  };
#define HEADRACE_FIND(name) find(loaded.name, #name);
  HEADRACE_OPENCL_FUNCTIONS(HEADRACE_FIND)
  return loaded;
}

}  // namespace

const Api& api() {
  static const Api loaded = load();
  return loaded;
}

std::string status_name(cl_int status) {
#define HEADRACE_NAME(code) std::pair(code, #code)
  constexpr std::pair<cl_int, const char*> names[] = {
      HEADRACE_NAME(CL_DEVICE_NOT_FOUND),       HEADRACE_NAME(CL_DEVICE_NOT_AVAILABLE),
      HEADRACE_NAME(CL_COMPILER_NOT_AVAILABLE), HEADRACE_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE),
      HEADRACE_NAME(CL_OUT_OF_RESOURCES),       HEADRACE_NAME(CL_OUT_OF_HOST_MEMORY),
      HEADRACE_NAME(CL_BUILD_PROGRAM_FAILURE),  HEADRACE_NAME(CL_INVALID_VALUE),
      HEADRACE_NAME(CL_INVALID_BUFFER_SIZE),    HEADRACE_NAME(CL_INVALID_KERNEL_NAME),
      HEADRACE_NAME(CL_INVALID_KERNEL_ARGS),    HEADRACE_NAME(CL_INVALID_ARG_SIZE),
      HEADRACE_NAME(CL_INVALID_WORK_GROUP_SIZE)};
  for (const auto& [code, name] : names) {
    if (code == status) return name;
  }
  return fmt::format("error {}", status);
}

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  const std::string message = fmt::format("OpenCL failed to {}: {}", action, status_name(status));
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
    throw OutOfMemory(message);
  throw DeviceError(message);
}

std::string text_property(cl_device_id device, cl_device_info name) {
  return printable(text_from([&](auto... answer) { return api().clGetDeviceInfo(device, name, answer...); }));
}

}  // namespace headrace::opencl
