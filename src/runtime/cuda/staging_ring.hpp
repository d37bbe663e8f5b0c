// Copies between ordinary host memory and a GPU at close to the speed of the bus.
//
// DMA needs pinned memory, and pinning an array takes longer than copying it. CUDA's own staging uses one
// thread, whose memcpy is several times slower than the bus. Here several threads each own two slots of one
// small pinned block, and fill or empty one slot while DMA works on the other.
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
  };
  struct Piece {
    std::size_t offset;
    std::size_t bytes;
  };
  class Pieces;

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
