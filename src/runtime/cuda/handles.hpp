// Owners of CUDA's handles.
#pragma once

#include <memory>
#include <type_traits>

#include <cuda_runtime_api.h>

#include "runtime/cuda/check.hpp"

namespace headrace::gpu {

template <auto Destroy>
struct Destroyer {
  void operator()(auto* handle) const noexcept { Destroy(handle); }
};

template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;
using OwnedEvent = Owned<cudaEvent_t, cudaEventDestroy>;
using OwnedPool = Owned<cudaMemPool_t, cudaMemPoolDestroy>;
using PinnedMemory = Owned<char*, cudaFreeHost>;

// For ordering alone, not for timing.
inline OwnedEvent make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  return OwnedEvent(event);
}

inline PinnedMemory pin(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocDefault), "pin host memory");
  return PinnedMemory(static_cast<char*>(memory));
}

}  // namespace headrace::gpu
