// A std::vector for arrays of many megabytes.
#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace headrace {
namespace detail {

// Aligned to a cache line, and on huge pages when large. Throws OutOfMemory.
void* allocate_host(std::size_t bytes);
void free_host(void* memory) noexcept;

template <class T>
struct HostArrayAllocator {
  using value_type = T;

  HostArrayAllocator() = default;
  template <class U>
  HostArrayAllocator(const HostArrayAllocator<U>& /*other*/) noexcept {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_host(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) noexcept { free_host(memory); }

  template <class U>
  void construct(U* place) noexcept {
    ::new (static_cast<void*>(place)) U;
  }

  friend bool operator==(const HostArrayAllocator& /*a*/, const HostArrayAllocator& /*b*/) { return true; }
};

}  // namespace detail

// `HostArray<T>(n)` and `resize(n)` leave numbers uninitialised, so that the threads that fill an array are
// also the ones that fault its pages in. Pass a value, as in `HostArray<T>(n, 0)`, to initialise it.
template <class T>
using HostArray = std::vector<T, detail::HostArrayAllocator<T>>;

}  // namespace headrace
