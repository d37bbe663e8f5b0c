#pragma once

#include "runtime/device.hpp"

namespace headrace::testing {

// Lends another context's memory, up to a count of blocks and a total size.
class LimitedAllocator final : public Allocator {
 public:
  explicit LimitedAllocator(const Context& lender) : lender_(*device_of(lender)) {}
  void* allocate(std::size_t bytes, void* /*stream*/) override {
    return lender_.memory_usage().bytes + bytes <= most_bytes ? lender_.allocate(bytes) : nullptr;
  }
  void deallocate(void* memory, std::size_t bytes, void* /*stream*/) noexcept override {
    lender_.deallocate(memory, bytes);
  }

  std::size_t most_bytes = SIZE_MAX;

 private:
  Device& lender_;
};

}  // namespace headrace::testing
