// The CPU as a device.

#include <cstring>

#include <fmt/format.h>

#include "base/threads.hpp"
#include "headrace/error.hpp"
#include "runtime/cpu/host_pool.hpp"
#include "runtime/cpu/threads.hpp"
#include "runtime/device.hpp"

namespace headrace {
namespace {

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
  return std::make_shared<CpuDevice>(
      resolve_threads(options.threads),
      options.allocator ? options.allocator : std::make_shared<cpu::HostPool>());
}

}  // namespace headrace
