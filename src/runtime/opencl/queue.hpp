// An open OpenCL device: its memory, and a queue that runs work in order. OpenCL's memory has no addresses,
// so this is no Device, and an engine that runs here brings kernels of its own.
#pragma once

#include <cstddef>
#include <vector>

#include "headrace/probe.hpp"
#include "runtime/opencl/api.hpp"

namespace headrace::opencl {

class Queue;

// Host memory that DMA can reach. It must not outlive its queue.
class PinnedMemory {
 public:
  PinnedMemory(const Queue& queue, std::size_t bytes);
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory();

  // Null between `lend` and `reclaim`, and maybe elsewhere after them.
  char* data() const { return data_; }
  // For kernels to use.
  cl_mem lend();
  // Waits for the queued work.
  void reclaim();

 private:
  cl_command_queue queue_;
  std::size_t bytes_;
  Memory memory_;
  char* data_ = nullptr;
};

// One thread at a time may use it.
class Queue {
 public:
  // `threads` stage its copies; 0 is all. Throws DeviceError, with advice, where that device cannot be used.
  explicit Queue(int ordinal, int threads = 0);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  const DeviceInfo& info() const { return info_; }
  cl_device_id device() const { return device_; }
  cl_context context() const { return context_.get(); }
  cl_command_queue handle() const { return queue_.get(); }

  // Uninitialised. Throws OutOfMemory, though some drivers do so only at the first use.
  Memory allocate(std::size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE) const;

  // On return, the host's side is filled or free for reuse. A card's large copies go through the staging
  // ring.
  void upload(cl_mem to, std::size_t offset, const void* from, std::size_t bytes);
  void download(void* to, cl_mem from, std::size_t offset, std::size_t bytes);

  // The same by a route of your choice.
  enum class Route { driver, ring };
  void upload(cl_mem to, std::size_t offset, const void* from, std::size_t bytes, Route route);
  void download(void* to, cl_mem from, std::size_t offset, std::size_t bytes, Route route);

  // Sends the queued work on its way, so that the host can do something else meanwhile.
  void flush() const;
  void finish() const;

 private:
  struct Slot;
  Route route_for(std::size_t bytes) const;
  template <class Lane>
  void run_lanes(std::size_t bytes, const Lane& lane);

  DeviceInfo info_;
  cl_device_id device_;
  int lanes_;
  bool shares_host_memory_;
  Owned<cl_context, &Api::clReleaseContext> context_;
  Owned<cl_command_queue, &Api::clReleaseCommandQueue> queue_;
  std::unique_ptr<PinnedMemory> ring_;
  std::vector<Slot> slots_;
};

}  // namespace headrace::opencl
