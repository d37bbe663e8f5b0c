#include "view/share/measure.hpp"

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "view/share/link.hpp"

namespace headrace::view {
namespace {

constexpr std::int64_t smallest_bytes = 64 << 10;
constexpr std::int64_t largest_bytes = 64 << 20;

const char* series_of(SharingPath path) { return path == SharingPath::shared ? "shared" : "copied"; }

// Each hand-over has new bytes at both ends of the buffer, and OpenGL must find the last.
Measurement measure_path(const Context& context, std::int64_t bytes, SharingPath path) {
  Device& device = *device_of(context);
  SharedBuffer buffer(context, bytes, path);
  const DeviceScope scope(device);
  unsigned char mark = 0;
  const std::vector<double> seconds = time_hand_over(device, [&] {
    SharedBuffer::Mapping mapping = buffer.map();
    ++mark;
    device.fill_bytes(mapping.as<char>().data(), mark, 1);
    device.fill_bytes(&mapping.as<char>().back(), mark, 1);
    mapping.release();
  });
  for (const std::int64_t place : {std::int64_t{0}, bytes - 1}) {
    unsigned char found = 0;
    glGetNamedBufferSubData(buffer.name(), place, 1, &found);
    if (found != mark)
      throw DeviceError(fmt::format("OpenGL did not find what {} wrote", context.device_id()));
  }
  const bool is_shared = path == SharingPath::shared;
  return {.topic = ProbeTopic::hand_over,
          .series = series_of(path),
          .x = bytes,
          .quantity = Quantity::seconds,
          .best = seconds.front(),
          .median = seconds[seconds.size() / 2],
          .worst = seconds.back(),
          .method = is_shared ? "CUDA maps an OpenGL buffer, writes to it and gives it back."
                              : "The device's array goes to an OpenGL buffer through host memory.",
          .meaning = fmt::format("That is {:.1f}% of a frame at 60 Hz.", 100 * 60 * seconds.front())};
}

}  // namespace

void measure_hand_over(const Context& context, std::int64_t most_bytes, Measurements& measurements) {
  for (const SharingPath path : {SharingPath::shared, SharingPath::copy}) {
    try {
      const HeadlessGl gl(context);
      for (std::int64_t bytes = smallest_bytes; bytes <= std::min(largest_bytes, most_bytes); bytes *= 4)
        measurements.rows.push_back(measure_path(context, bytes, path));
    } catch (const Error& error) {
      measurements.notes.push_back(
          fmt::format("The {} hand-over to OpenGL is left out: {}.", series_of(path), error.what()));
    }
  }
}

}  // namespace headrace::view
