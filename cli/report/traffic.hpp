// The rate that an engine reached, beside its device's ceiling. Every engine's summary ends with it.
#pragma once

#include <optional>
#include <string>

#include "../console.hpp"
#include "headrace/probe.hpp"

namespace headrace::cli {

struct Traffic {
  double bytes = 0;
  double seconds = 0;
  // The one of ceilings_of(context) that bounds this work, such as `bandwidth` or `upload`.
  std::optional<Ceiling> ceiling;
};

// A run that is faster than a measured ceiling shows the measurement to be wrong, so it goes from `traffic`
// and from the store. `reused_bytes` are what the work passes over each time, which caches may have held.
void drop_exceeded_ceiling(Traffic& traffic, double reused_bytes, const DeviceInfo& device);
void drop_exceeded_ceiling(Traffic& traffic, double reused_bytes, const Context& context);

// Such as "2.61 TB/s, 84% of the measured 3.12 TB/s".
std::string traffic_text(const Traffic& traffic);
// With `bytes_per_second`, `ceiling` and `share_of_ceiling`.
Json traffic_json(const Traffic& traffic);

// With `value` and `measured`, or null.
Json ceiling_json(const std::optional<Ceiling>& ceiling);

}  // namespace headrace::cli
