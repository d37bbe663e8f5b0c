#include "view/share/link.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "headrace/error.hpp"

namespace headrace::view {
namespace {

// Copying grows with the size and sharing hardly does. Past this, no bus is fast enough.
constexpr std::size_t largest_trial = 64 << 20;

// Sharing needs no memory of its own, so it may work where this fails.
[[maybe_unused]] double time_to_copy(const TimePath& time) {
  try {
    return time(SharingPath::copy);
  } catch (const Error&) {
    return INFINITY;
  }
}

}  // namespace

std::string why_sharing_is_impossible(Device& device) {
  if (!device.is_gpu()) return "the work is on the CPU";
  const std::string renderer = renderer_name();
  const auto mentions = [&](std::string_view word) { return renderer.find(word) != std::string::npos; };
  if (mentions("llvmpipe") || mentions("softpipe") || mentions("SwiftShader"))
    return fmt::format("OpenGL runs in software, on {}", renderer);
  if (mentions("D3D12"))
    return fmt::format("OpenGL runs on {}, and WSL cannot share that with CUDA", renderer);
  if constexpr (with_cuda) {
    if (cuda::drives_the_current_gl(device)) return "";
  }
  return fmt::format("OpenGL runs on {}, which CUDA does not take for {}", renderer, device.properties().id);
}

std::unique_ptr<Link> choose_link(Device& device, const GlResource& resource, SharingPath wanted,
                                  const TimePath& time, Sharing& sharing) {
  sharing.reason = wanted == SharingPath::copy ? "that was asked for" : why_sharing_is_impossible(device);
  if constexpr (with_cuda) {
    try {
      if (sharing.reason.empty() && wanted == SharingPath::automatic && resource.bytes <= largest_trial) {
        const double shared = time(SharingPath::shared);
        if (const double copied = time_to_copy(time); copied < shared)
          sharing.reason = fmt::format("that is faster at this size, with {:.2f} ms against {:.2f}",
                                       1e3 * copied, 1e3 * shared);
      }
      if (sharing.reason.empty()) {
        std::unique_ptr<Link> link = cuda::sharing_link(device, resource);
        sharing.path = SharingPath::shared;
        return link;
      }
    } catch (const DeviceError& error) {
      sharing.reason = error.what();
    }
  }
  if (wanted == SharingPath::shared)
    throw DeviceError("memory cannot be shared with OpenGL: " + sharing.reason);
  return copying_link(device, resource);
}

std::vector<double> time_hand_over(Device& device, const std::function<void()>& hand_over) {
  constexpr int samples = 5;
  std::vector<double> seconds;
  for (int run = 0; run <= samples; ++run) {
    Stopwatch stopwatch;
    hand_over();
    device.synchronize();
    glFinish();
    if (run > 0) seconds.push_back(stopwatch.lap());
  }
  std::ranges::sort(seconds);
  return seconds;
}

}  // namespace headrace::view
