// The CPU as a device.
#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include <fmt/format.h>

#include "base/threads.hpp"
#include "headrace/error.hpp"
#include "headrace/host_array.hpp"
#include "runtime/cpu/threads.hpp"
#include "runtime/device.hpp"

namespace headrace {
namespace {

// Keeps large blocks for reuse, since faulting fresh pages in costs more than a pass over them. It never
// holds more memory than was once in use at the same time.
class HostPool final : public Allocator {
 public:
  HostPool() = default;
  HostPool(const HostPool&) = delete;
  HostPool& operator=(const HostPool&) = delete;
  ~HostPool() override { release_down_to(0); }

  void* allocate(std::size_t bytes, void* /*stream*/) override {
    if (bytes < smallest_kept) return detail::allocate_host(bytes);
    const std::lock_guard lock(mutex_);
    void* memory = nullptr;
    if (const auto kept = kept_.find(bytes); kept != kept_.end()) {
      memory = kept->second;
      kept_bytes_ -= bytes;
      kept_.erase(kept);
    } else {
      release_down_to(peak_bytes_ - std::min(peak_bytes_, used_bytes_ + bytes));
      memory = detail::allocate_host(bytes);
    }
    used_bytes_ += bytes;
    peak_bytes_ = std::max(peak_bytes_, used_bytes_);
    return memory;
  }

  void deallocate(void* memory, std::size_t bytes, void* /*stream*/) noexcept override {
    if (bytes < smallest_kept) return detail::free_host(memory);
    const std::lock_guard lock(mutex_);
    used_bytes_ -= bytes;
    try {
      kept_.emplace(bytes, memory);
      kept_bytes_ += bytes;
    } catch (const std::bad_alloc&) {
      detail::free_host(memory);
    }
  }

 private:
  // malloc reuses smaller blocks by itself.
  static constexpr std::size_t smallest_kept = 128 << 10;

  void release_down_to(std::size_t bytes) {
    while (kept_bytes_ > bytes) {
      const auto largest = kept_.extract(std::prev(kept_.end()));
      kept_bytes_ -= largest.key();
      detail::free_host(largest.mapped());
    }
  }

  std::mutex mutex_;
  std::multimap<std::size_t, void*> kept_;
  std::size_t kept_bytes_ = 0;
  std::size_t used_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

class CpuDevice final : public Device {
 public:
  CpuDevice(int threads, std::shared_ptr<Allocator> allocator)
      : Device({.id = "cpu",
                .name = fmt::format("{} thread{}", threads, threads == 1 ? "" : "s"),
                .host_threads = threads},
               std::move(allocator)) {}

  bool holds(const void* /*memory*/) const override { return true; }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (to == from) return;
    for_byte_ranges(bytes, [&](Count first, Count length) {
      std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first, length);
    });
  }

  void fill_bytes(void* memory, int byte, std::size_t bytes) override {
    for_byte_ranges(bytes, [&](Count first, Count length) {
      std::memset(static_cast<char*>(memory) + first, byte, length);
    });
  }

  void synchronize() override {}

 private:
  template <class Body>
  void for_byte_ranges(Count bytes, const Body& body) const {
    constexpr Count piece_bytes = 256 << 10;
    cpu::for_pieces(*this, divide_up(bytes, piece_bytes), bytes, [&](Count piece) {
      const auto [first, last] = cpu::Range::of_piece(piece, piece_bytes, bytes);
      body(first, last - first);
    });
  }
};

}  // namespace

std::shared_ptr<Device> open_cpu_device(const ContextOptions& options) {
  if (options.stream != nullptr) throw InputError("a CUDA stream was given for the device cpu");
  return std::make_shared<CpuDevice>(resolve_threads(options.threads),
                                     options.allocator ? options.allocator : std::make_shared<HostPool>());
}

}  // namespace headrace
