#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "headrace/error.hpp"
#include "runtime/descriptions.hpp"
#include "runtime/device_names.hpp"

namespace headrace {
namespace {

void append(Inventory& inventory, const Inventory& more) {
  inventory.devices.insert(inventory.devices.end(), more.devices.begin(), more.devices.end());
  inventory.advice.insert(inventory.advice.end(), more.advice.begin(), more.advice.end());
}

Inventory pick(const Inventory& all, std::string_view kind, const std::vector<int>& ordinals) {
  Inventory picked;
  for (const int ordinal : ordinals.empty() ? std::vector{0} : ordinals) {
    const auto device = std::ranges::find(all.devices, ordinal, &DeviceInfo::ordinal);
    if (device == all.devices.end()) {
      std::vector<std::string> reasons = all.advice;
      if (!all.devices.empty())
        reasons.insert(reasons.begin(), "the last one here is " + all.devices.back().id);
      throw DeviceError(fmt::format("no device {}:{}: {}", kind, ordinal, fmt::join(reasons, "; ")));
    }
    if (std::ranges::count(picked.devices, ordinal, &DeviceInfo::ordinal) == 0)
      picked.devices.push_back(*device);
  }
  return picked;
}

}  // namespace

Inventory take_inventory(const InventoryOptions& options) {
  const DeviceNames names = parse_any_device(options.device);
  if (names.kind == DeviceKind::cuda) return pick(list_cuda(), "cuda", names.ordinals);
  if (names.kind == DeviceKind::opencl) return pick(list_opencl(), "opencl", names.ordinals);
  Inventory inventory = {.devices = {describe_cpu()}};
  if (names.kind == DeviceKind::cpu) return inventory;
  append(inventory, list_cuda());
  if (options.with_opencl) append(inventory, list_opencl());
  return inventory;
}

}  // namespace headrace
