// The limit that a report compares a rate with: measured where that has been done, and else theoretical.
#include <algorithm>
#include <set>

#include "runtime/ceiling_store.hpp"
#include "runtime/context_state.hpp"
#include "runtime/descriptions.hpp"

namespace headrace {
namespace {

void fall_back(std::optional<Ceiling>& ceiling, std::optional<double> theoretical) {
  if (!ceiling && theoretical) ceiling = Ceiling{*theoretical, false};
}

void add(std::optional<Ceiling>& total, const std::optional<Ceiling>& part) {
  if (total && part) {
    total = Ceiling{total->value + part->value, total->is_measured && part->is_measured};
  } else {
    total.reset();
  }
}

}  // namespace

std::optional<MemorySpeed> Ceilings::memory_speed() const {
  if (!bandwidth || !bandwidth->is_measured || !latency) return std::nullopt;
  return MemorySpeed{bandwidth->value, latency->value};
}

Ceilings ceilings_of(const DeviceInfo& device) {
  Ceilings ceilings = read_ceilings(device);
  fall_back(ceilings.bandwidth, device.peak_bandwidth);
  fall_back(ceilings.upload, device.peak_link_bandwidth);
  fall_back(ceilings.download, device.peak_link_bandwidth);
  fall_back(ceilings.flops, device.peak_flops);
  return ceilings;
}

Ceilings ceilings_of(const Context& context) {
  const Device& first = *device_of(context);
  Ceilings total = ceilings_of(describe(first));
  std::set<std::string> counted = {first.properties().id};
  for (const auto& device : state_of(context).devices) {
    if (!counted.insert(device->properties().id).second) continue;
    const Ceilings own = ceilings_of(describe(*device));
    for (const auto rate :
         {&Ceilings::bandwidth, &Ceilings::upload, &Ceilings::download, &Ceilings::flops, &Ceilings::lookups})
      add(total.*rate, own.*rate);
    if (!own.latency || (total.latency && own.latency->value > total.latency->value))
      total.latency = own.latency;
  }
  return total;
}

}  // namespace headrace
