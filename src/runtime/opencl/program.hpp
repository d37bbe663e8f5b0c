// Kernels, compiled from their text for one queue's device.
#pragma once

#include <cstddef>
#include <string>

#include "runtime/opencl/queue.hpp"
#include "runtime/portable.hpp"

namespace headrace::opencl {

// The argument for a __local pointer.
struct SharedBytes {
  std::size_t bytes;
};

// It may outlive its program, but not its queue.
class Kernel {
 public:
  // Queues `blocks` work-groups. Each argument is a cl_mem, SharedBytes, or a value that the kernel takes.
  template <class... Arguments>
  void launch(Count blocks, int block_threads, const Arguments&... arguments) const {
    cl_uint index = 0;
    (set(index++, arguments), ...);
    enqueue(blocks, block_threads);
  }

  // Its registers may allow fewer threads than the device does.
  int largest_block() const;
  // The width that the compiler chose, where the device has several.
  int wavefront() const;

 private:
  friend class Program;
  Kernel(const Queue& queue, cl_kernel kernel) : queue_(&queue), kernel_(kernel) {}

  template <class T>
  void set(cl_uint index, const T& value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    // NOLINTNEXTLINE(bugprone-sizeof-expression, bugprone-multi-level-implicit-pointer-conversion): a cl_mem
    set_bytes(index, sizeof(T), &value);
  }
  void set(cl_uint index, SharedBytes shared) const { set_bytes(index, shared.bytes, nullptr); }
  void set_bytes(cl_uint index, std::size_t bytes, const void* value) const;
  void enqueue(Count blocks, int block_threads) const;
  int size_property(cl_kernel_work_group_info name) const;

  const Queue* queue_;
  Owned<cl_kernel, &Api::clReleaseKernel> kernel_;
};

class Program {
 public:
  // `options` are the compiler's, such as "-DN=8". Throws DeviceError with its messages.
  Program(const Queue& queue, const char* source, const std::string& options = "");

  Kernel kernel(const std::string& name) const;

 private:
  const Queue& queue_;
  Owned<cl_program, &Api::clReleaseProgram> program_;
};

}  // namespace headrace::opencl
