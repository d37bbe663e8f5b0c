#include "support/allocations.hpp"

#include <atomic>
#include <cstdlib>

#include "headrace/error.hpp"
#include "headrace/host_array.hpp"

namespace headrace::testing::allocations {
namespace {

std::atomic<std::int64_t> live = 0;
std::atomic<std::int64_t> successes_left = INT64_MAX;
std::atomic<std::size_t> largest_block = SIZE_MAX;

void* take(std::size_t bytes, std::size_t alignment) noexcept {
  void* memory = nullptr;
  if (successes_left-- == 0 || bytes > largest_block || posix_memalign(&memory, alignment, bytes) != 0)
    return nullptr;
  ++live;
  return memory;
}

void give_back(void* memory) noexcept {
  if (memory != nullptr) --live;
  std::free(memory);
}

}  // namespace

std::int64_t live_blocks() { return live; }
void fail_after(std::int64_t successes) { successes_left = successes; }
bool stop_failing() { return successes_left.exchange(INT64_MAX) < 0; }
void limit_block_to(std::size_t bytes) { largest_block = bytes; }

}  // namespace headrace::testing::allocations

using headrace::testing::allocations::give_back;
using headrace::testing::allocations::take;

// These two keep the library's from being linked.
void* headrace::detail::allocate_host(std::size_t bytes) {
  void* const memory = take(bytes, 64);
  if (memory == nullptr) throw OutOfMemory("out of host memory");
  return memory;
}
void headrace::detail::free_host(void* memory) noexcept { give_back(memory); }

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return take(bytes, alignof(std::max_align_t));
}
void* operator new(std::size_t bytes) {
  void* const memory = operator new(bytes, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new[](std::size_t bytes) { return operator new(bytes); }
void operator delete(void* memory) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { give_back(memory); }
void operator delete[](void* memory) noexcept { give_back(memory); }
void operator delete[](void* memory, std::size_t /*bytes*/) noexcept { give_back(memory); }
