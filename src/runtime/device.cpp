#include "runtime/device.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/format.hpp"
#include "base/stop_check.hpp"
#include "headrace/error.hpp"

namespace headrace {

void* Device::allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  StopCheck::ask();
  void* memory = allocator_->allocate(bytes, stream());
  const std::lock_guard lock(usage_mutex_);
  if (memory == nullptr) {
    throw OutOfMemory(fmt::format("out of memory on {}: could not allocate {} with {} in use", properties_.id,
                                  format_bytes(bytes), format_bytes(usage_.bytes)));
  }
  usage_.bytes += bytes;
  usage_.peak_bytes = std::max(usage_.peak_bytes, usage_.bytes);
  return memory;
}

void Device::deallocate(void* memory, std::size_t bytes) noexcept {
  if (memory == nullptr) return;
  // Destructors free memory outside any public call.
  const DeviceScope scope(*this);
  allocator_->deallocate(memory, bytes, stream());
  const std::lock_guard lock(usage_mutex_);
  usage_.bytes -= bytes;
}

MemoryUsage Device::memory_usage() const {
  const std::lock_guard lock(usage_mutex_);
  return usage_;
}

void Device::reset_peak_memory() {
  const std::lock_guard lock(usage_mutex_);
  usage_.peak_bytes = usage_.bytes;
}

}  // namespace headrace
