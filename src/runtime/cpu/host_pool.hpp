// The CPU's memory pool. Faulting fresh pages in costs more than a pass over them, so large blocks are cut
// from the chunks that earlier ones left.
#pragma once

#include <map>
#include <mutex>

#include "headrace/context.hpp"

namespace headrace::cpu {

class HostPool final : public Allocator {
 public:
  HostPool() = default;
  HostPool(const HostPool&) = delete;
  HostPool& operator=(const HostPool&) = delete;
  ~HostPool() override;

  void* allocate(std::size_t bytes, void* stream) override;
  void deallocate(void* memory, std::size_t bytes, void* stream) noexcept override;

  // What it has taken from the system, in use or not.
  std::size_t held_bytes() const { return held_bytes_; }

 private:
  struct Block {
    std::size_t bytes;
    bool is_free;
    bool starts_chunk;
  };
  // By address. The blocks of a chunk follow each other, and no two free ones do.
  using Blocks = std::map<char*, Block>;

  Blocks::iterator add_chunk(std::size_t bytes);
  void release_down_to(std::size_t bytes);

  std::mutex mutex_;
  Blocks blocks_;
  std::size_t held_bytes_ = 0;
  std::size_t used_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

}  // namespace headrace::cpu
