#include "headrace/context.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <string_view>

#include <fmt/format.h>

#include "base/threads.hpp"
#include "headrace/error.hpp"
#include "runtime/device.hpp"

namespace headrace {
namespace {

// Round figures for "auto". They are constants, not measurements of this run, so that the same job always
// takes the same device and gives the same bits.
constexpr double gpu_start_seconds = 0.5;
constexpr double cpu_bandwidth_per_thread = 10e9;
constexpr double cpu_bandwidth_limit = 150e9;

bool is_done_before_a_gpu_starts(const ContextOptions& options) {
  const double bandwidth =
      std::min(cpu_bandwidth_per_thread * resolve_threads(options.threads), cpu_bandwidth_limit);
  return options.expected_traffic && *options.expected_traffic < gpu_start_seconds * bandwidth;
}

std::shared_ptr<Device> open_cuda([[maybe_unused]] int ordinal,
                                  [[maybe_unused]] const ContextOptions& options) {
  if constexpr (with_cuda) {
    return open_cuda_device(ordinal, options);
  } else {
    throw DeviceError(
        "this build of Headrace has no CUDA back end: install NVIDIA's CUDA toolkit and build again, or use "
        "the device cpu");
  }
}

std::shared_ptr<Device> open_fastest(const ContextOptions& options) {
  if (options.stream != nullptr || options.allocator) {
    throw InputError("a stream or an allocator belongs to one device: name it, in place of auto");
  }
  if (is_done_before_a_gpu_starts(options)) return open_cpu_device(options);
  try {
    return open_cuda(0, options);
  } catch (const DeviceError&) {
    return open_cpu_device(options);
  }
}

// The N of "KIND:N", 0 for "KIND", and nothing for any other text.
std::optional<int> ordinal_of(std::string_view text, std::string_view kind) {
  if (text == kind) return 0;
  if (!text.starts_with(kind) || text[kind.size()] != ':') return std::nullopt;
  int ordinal = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data() + kind.size() + 1, last, ordinal);
  if (error != std::errc() || end != last || ordinal < 0) return std::nullopt;
  return ordinal;
}

std::shared_ptr<Device> open_device(const ContextOptions& options) {
  std::string name = options.device;
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (name == "auto") return open_fastest(options);
  if (name == "cpu") return open_cpu_device(options);
  if (const auto ordinal = ordinal_of(name, "cuda")) return open_cuda(*ordinal, options);
  if (ordinal_of(name, "opencl")) throw DeviceError("Headrace has no OpenCL back end: use cpu or cuda[:N]");
  throw InputError(fmt::format("unknown device '{}': use auto, cpu, cuda or cuda:N", options.device));
}

}  // namespace

Context::Context(const ContextOptions& options) : device_(open_device(options)) {}

const std::string& Context::device_id() const { return device_->properties().id; }
const std::string& Context::device_name() const { return device_->properties().name; }
bool Context::is_gpu() const { return device_->is_gpu(); }
int Context::threads() const { return device_->threads(); }
std::optional<double> Context::peak_bandwidth() const { return device_->properties().peak_bandwidth; }
void* Context::stream() const { return device_->stream(); }
MemoryUsage Context::memory_usage() const { return device_->memory_usage(); }
void Context::reset_peak_memory() const { device_->reset_peak_memory(); }

void Context::synchronize() const {
  const DeviceScope scope(*device_);
  device_->synchronize();
}

const std::shared_ptr<Device>& device_of(const Context& context) { return context.device_; }

}  // namespace headrace
