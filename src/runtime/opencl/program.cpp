#include "runtime/opencl/program.hpp"

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::opencl {

int Kernel::size_property(cl_kernel_work_group_info name) const {
  std::size_t size = 0;
  check(api().clGetKernelWorkGroupInfo(kernel_.get(), queue_->device(), name, sizeof size, &size, nullptr),
        "size a kernel");
  return static_cast<int>(size);
}

int Kernel::largest_block() const { return size_property(CL_KERNEL_WORK_GROUP_SIZE); }

int Kernel::wavefront() const { return size_property(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE); }

void Kernel::set_bytes(cl_uint index, std::size_t bytes, const void* value) const {
  check(api().clSetKernelArg(kernel_.get(), index, bytes, value), "pass an argument to a kernel");
}

void Kernel::enqueue(Count blocks, int block_threads) const {
  if (blocks == 0) return;
  const std::size_t block = block_threads;
  const std::size_t threads = blocks * block;
  check(api().clEnqueueNDRangeKernel(queue_->handle(), kernel_.get(), 1, nullptr, &threads, &block, 0,
                                     nullptr, nullptr),
        "launch a kernel");
}

Program::Program(const Queue& queue, const char* source, const std::string& options)
    : queue_(queue),
      program_(
          create("load kernels", api().clCreateProgramWithSource, queue.context(), 1, &source, nullptr)) {
  cl_device_id device = queue.device();
  // Some drivers print their count of warnings.
  const cl_int status =
      api().clBuildProgram(program_.get(), 1, &device, ("-w " + options).c_str(), nullptr, nullptr);
  if (status == CL_SUCCESS) return;
  constexpr std::size_t longest_log = 1000;
  const std::string log = text_from([&](auto... answer) {
    return api().clGetProgramBuildInfo(program_.get(), device, CL_PROGRAM_BUILD_LOG, answer...);
  });
  throw DeviceError(fmt::format("OpenCL failed to compile kernels for {}: {}: {}", queue.info().id,
                                status_name(status), printable(log.substr(0, longest_log))));
}

Kernel Program::kernel(const std::string& name) const {
  return {queue_, create("find the kernel " + name, api().clCreateKernel, program_.get(), name.c_str())};
}

}  // namespace headrace::opencl
