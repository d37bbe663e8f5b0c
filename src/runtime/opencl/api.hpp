// The functions of OpenCL 1.2 that are used. They are loaded at run time, so starting needs none of it.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace headrace::opencl {

// clang-format off
#define HEADRACE_OPENCL_FUNCTIONS(X) \
  X(clBuildProgram) X(clCreateBuffer) X(clCreateCommandQueue) X(clCreateContext) X(clCreateImage) \
  X(clCreateKernel) X(clCreateProgramWithSource) X(clEnqueueMapBuffer) X(clEnqueueNDRangeKernel) \
  X(clEnqueueReadBuffer) X(clEnqueueUnmapMemObject) X(clEnqueueWriteBuffer) X(clFinish) X(clFlush) \
  X(clGetDeviceIDs) X(clGetDeviceInfo) X(clGetKernelWorkGroupInfo) X(clGetPlatformIDs) \
  X(clGetPlatformInfo) X(clGetProgramBuildInfo) X(clReleaseCommandQueue) X(clReleaseContext) \
  X(clReleaseEvent) X(clReleaseKernel) X(clReleaseMemObject) X(clReleaseProgram) X(clSetKernelArg) \
  X(clWaitForEvents)
// clang-format on

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name
#define HEADRACE_DECLARE(name) decltype(&::name) name = nullptr;
  HEADRACE_OPENCL_FUNCTIONS(HEADRACE_DECLARE)
#undef HEADRACE_DECLARE

  // Why the functions could not be loaded; empty where they were.
  std::string missing;
};

const Api& api();

// Such as "CL_OUT_OF_RESOURCES".
std::string status_name(cl_int status);
// Throws OutOfMemory or DeviceError. `action` completes "failed to ...".
void check(cl_int status, std::string_view action);

// Calls one of the functions that return a handle, and give their status through a last argument.
template <class Create, class... Arguments>
auto create(std::string_view action, Create function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto handle = function(arguments..., &status);
  check(status, action);
  return handle;
}

// The text that query(bytes, place, &needed) gives; empty where it fails.
template <class Query>
std::string text_from(const Query& query) {
  std::size_t bytes = 0;
  if (query(0, nullptr, &bytes) != CL_SUCCESS) return "";
  std::string text(bytes + 1, '\0');
  if (query(bytes, text.data(), nullptr) != CL_SUCCESS) return "";
  return text.erase(text.find('\0'));
}

// All zeros where the device does not answer.
template <class T>
T property(cl_device_id device, cl_device_info name) {
  T value{};
  return api().clGetDeviceInfo(device, name, sizeof value, &value, nullptr) == CL_SUCCESS ? value : T{};
}

std::string text_property(cl_device_id device, cl_device_info name);

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const noexcept { (api().*Release)(handle); }
};

template <class Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

// It may be released while queued work still uses it.
using Memory = Owned<cl_mem, &Api::clReleaseMemObject>;
using Event = Owned<cl_event, &Api::clReleaseEvent>;

}  // namespace headrace::opencl
