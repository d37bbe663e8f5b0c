// The ring of runtime/staging.hpp, for CUDA.
#pragma once

#include <cstddef>
#include <vector>

#include "runtime/cuda/handles.hpp"

namespace headrace::gpu {

class StagingRing {
 public:
  StagingRing(int ordinal, cudaStream_t stream, int lanes, std::size_t slot_bytes);

  // Returns once `from` has been read; the last pieces may still be on their way.
  void upload(char* to, const char* from, std::size_t bytes);
  void download(char* to, const char* from, std::size_t bytes);

 private:
  struct Slot {
    char* memory;
    OwnedEvent transferred;

    void wait() const;
  };

  template <class Lane>
  void run_lanes(std::size_t bytes, const Lane& lane);
  void transfer(void* to, const void* from, std::size_t bytes, const Slot& slot) const;

  int ordinal_;
  cudaStream_t stream_;
  int lanes_;
  std::size_t slot_bytes_;
  PinnedMemory memory_;
  std::vector<Slot> slots_;
};

}  // namespace headrace::gpu
