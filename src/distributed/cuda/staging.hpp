// What a host needs of a GPU in order to carry its messages, free of CUDA's types.
#pragma once

#include <memory>

#include "runtime/device.hpp"

namespace headrace::gpu {

// Zeroed memory on the device, or pinned. It is outside the pool, since other devices and MPI must reach it.
std::shared_ptr<char> shared_memory(const std::shared_ptr<Device>& device, std::size_t bytes, bool is_pinned);

// None of these waits.
class Staging {
 public:
  virtual ~Staging() = default;

  // A point in the queued work.
  virtual void mark() = 0;
  virtual bool has_reached_mark() = 0;
  virtual void upload(void* to, const void* pinned, std::size_t bytes) = 0;
};

std::unique_ptr<Staging> make_staging(Device& device);

}  // namespace headrace::gpu
