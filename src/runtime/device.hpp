// A device as the engines see it: memory, copies and a queue of work. The CPU is a device whose queue runs
// each step at once.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "headrace/context.hpp"
#include "runtime/portable.hpp"

namespace headrace {

// The most devices that one process may name.
inline constexpr int max_local_parts = 64;

struct DeviceProperties {
  std::string id;
  std::string name;
  bool is_gpu = false;
  int host_threads = 1;
  std::optional<double> peak_bandwidth;

  // GPUs only.
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  std::size_t shared_bytes_per_block = 0;
  bool has_grid_barrier = false;

  Count resident_threads() const { return Count{multiprocessors} * threads_per_multiprocessor; }
};

class Device {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  const DeviceProperties& properties() const { return properties_; }
  bool is_gpu() const { return properties_.is_gpu; }
  int threads() const { return properties_.host_threads; }

  // In stream order, from the pool. Throws OutOfMemory.
  void* allocate(std::size_t bytes);
  void deallocate(void* memory, std::size_t bytes) noexcept;
  MemoryUsage memory_usage() const;
  void reset_peak_memory();

  // Whether this device's loops can use the memory in place.
  virtual bool holds(const void* memory) const = 0;
  // In stream order, between any two kinds of memory. On return, a host side is filled or free for reuse.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill_bytes(void* memory, int byte, std::size_t bytes) = 0;
  virtual void synchronize() = 0;
  virtual void* stream() const { return nullptr; }

 protected:
  Device(DeviceProperties properties, std::shared_ptr<Allocator> allocator)
      : properties_(std::move(properties)), allocator_(std::move(allocator)) {}

 private:
  friend class DeviceScope;
  // Makes this the calling thread's device, and returns what `leave` needs in order to undo that.
  virtual int enter() noexcept { return 0; }
  virtual void leave(int /*previous*/) noexcept {}

  DeviceProperties properties_;
  std::shared_ptr<Allocator> allocator_;
  mutable std::mutex usage_mutex_;
  MemoryUsage usage_;
};

// Every public call opens one, since CUDA's current device belongs to the caller.
class DeviceScope {
 public:
  explicit DeviceScope(Device& device) : device_(device), previous_(device.enter()) {}
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() { device_.leave(previous_); }

 private:
  Device& device_;
  int previous_;
};

// The first, where there are several.
const std::shared_ptr<Device>& device_of(const Context& context);

std::shared_ptr<Device> open_cpu_device(const ContextOptions& options);
// Throws DeviceError, with advice, where that device cannot be used.
std::shared_ptr<Device> open_cuda_device(int ordinal, const ContextOptions& options);
std::vector<std::string> list_cuda_devices();
bool has_cuda_card();

}  // namespace headrace
