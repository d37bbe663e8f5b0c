#include "runtime/cpu/host_pool.hpp"

#include <algorithm>
#include <memory>
#include <tuple>

#include "headrace/error.hpp"
#include "headrace/host_array.hpp"
#include "runtime/portable.hpp"

namespace headrace::cpu {
namespace {

// malloc reuses smaller blocks by itself, and AddressSanitizer has to see each block come and go.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t smallest_kept = 4 << 20;
#else
constexpr std::size_t smallest_kept = 128 << 10;
#endif
// Smaller blocks share a chunk, so that they too lie in huge pages. A rank's vectors are often of that size.
constexpr std::size_t smallest_chunk = 8 << 20;
constexpr Count alignment = 64;
// Idle chunks are given back once the pool would hold this many times what was ever in use at once.
constexpr double most_slack = 1.5;

}  // namespace

HostPool::~HostPool() { release_down_to(0); }

void* HostPool::allocate(std::size_t bytes, void* /*stream*/) {
  if (bytes < smallest_kept) return detail::allocate_host(bytes);
  bytes = round_up(bytes, alignment);
  const std::lock_guard lock(mutex_);
  auto best = blocks_.end();
  for (auto block = blocks_.begin(); block != blocks_.end(); ++block) {
    const bool fits = block->second.is_free && block->second.bytes >= bytes;
    if (fits && (best == blocks_.end() || block->second.bytes < best->second.bytes)) best = block;
  }
  if (best == blocks_.end()) best = add_chunk(bytes);
  if (best->second.bytes > bytes)
    blocks_.emplace(best->first + bytes, Block{best->second.bytes - bytes, true, false});
  best->second.bytes = bytes;
  best->second.is_free = false;
  used_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, used_bytes_);
  return best->first;
}

void HostPool::deallocate(void* memory, std::size_t bytes, void* /*stream*/) noexcept {
  if (bytes < smallest_kept) return detail::free_host(memory);
  const std::lock_guard lock(mutex_);
  const auto absorb_next = [&](Blocks::iterator block) {
    const auto next = std::next(block);
    if (!block->second.is_free || next == blocks_.end() || !next->second.is_free || next->second.starts_chunk)
      return;
    block->second.bytes += next->second.bytes;
    blocks_.erase(next);
  };
  const auto block = blocks_.find(static_cast<char*>(memory));
  used_bytes_ -= block->second.bytes;
  block->second.is_free = true;
  absorb_next(block);
  if (block != blocks_.begin()) absorb_next(std::prev(block));
}

HostPool::Blocks::iterator HostPool::add_chunk(std::size_t bytes) {
  const auto allowed = static_cast<std::size_t>(most_slack * std::max(peak_bytes_, used_bytes_ + bytes));
  release_down_to(allowed - bytes);
  bytes = std::max(bytes, smallest_chunk);
  std::unique_ptr<void, decltype(&detail::free_host)> memory(nullptr, detail::free_host);
  try {
    memory.reset(detail::allocate_host(bytes));
  } catch (const OutOfMemory&) {
    release_down_to(0);
    memory.reset(detail::allocate_host(bytes));
  }
  const auto chunk = blocks_.emplace(static_cast<char*>(memory.get()), Block{bytes, true, true}).first;
  std::ignore = memory.release();
  held_bytes_ += bytes;
  return chunk;
}

void HostPool::release_down_to(std::size_t bytes) {
  for (auto block = blocks_.begin(); block != blocks_.end() && held_bytes_ > bytes;) {
    const auto next = std::next(block);
    if (block->second.is_free && block->second.starts_chunk &&
        (next == blocks_.end() || next->second.starts_chunk)) {
      held_bytes_ -= block->second.bytes;
      detail::free_host(block->first);
      blocks_.erase(block);
    }
    block = next;
  }
}

}  // namespace headrace::cpu
