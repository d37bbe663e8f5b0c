// A card's link, from what Linux shows of the bus.
#include <algorithm>
#include <cmath>
#include <fstream>

#include <fmt/format.h>

#include "runtime/descriptions.hpp"

namespace headrace {
namespace {

// 0 where the file is missing, or says "Unknown".
double leading_number(const std::filesystem::path& file) {
  double number = 0;
  std::ifstream(file) >> number;
  return number;
}

}  // namespace

void describe_link(DeviceInfo& device, const std::filesystem::path& folder) {
  std::error_code missing;
  const std::filesystem::path card = std::filesystem::canonical(folder / device.bus_address, missing);
  if (device.bus_address.empty() || missing) return;
  // An idle link slows down, so the speed is the most that the card and every port above it allow.
  double gigatransfers = leading_number(card / "max_link_speed");
  double lanes = leading_number(card / "current_link_width");
  for (auto port = card.parent_path(); port.has_relative_path(); port = port.parent_path()) {
    if (const double speed = leading_number(port / "max_link_speed"); speed > 0)
      gigatransfers = std::min(gigatransfers, speed);
    if (const double width = leading_number(port / "current_link_width"); width > 0)
      lanes = std::min(lanes, width);
  }
  constexpr double widest_link = 32;
  if (gigatransfers <= 0 || lanes <= 0 || lanes > widest_link) return;

  const int generation = gigatransfers < 5 ? 1 : gigatransfers < 8 ? 2 : std::ilogb(gigatransfers);
  const double payload = generation <= 2 ? 8.0 / 10 : generation <= 5 ? 128.0 / 130 : 242.0 / 256;
  device.link = fmt::format("PCIe {}.0 x{}", generation, lanes);
  device.peak_link_bandwidth = gigatransfers * 1e9 * lanes * payload / 8;
}

}  // namespace headrace
