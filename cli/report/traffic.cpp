#include "traffic.hpp"

#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "facts.hpp"
#include "runtime/context_state.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::cli {
namespace {

double rate_of(const Traffic& traffic) { return traffic.seconds > 0 ? traffic.bytes / traffic.seconds : 0; }

// How far a sound ceiling may be passed: by the error of two measurements, and by data that stays in a cache.
constexpr double most_from_memory = 1.25;
constexpr double most_from_caches = 4;

bool exceeds_measurement(const Traffic& traffic, double reused_bytes, const DeviceInfo& device) {
  double cache_bytes = 0;
  for (const CacheInfo& cache : device.caches) cache_bytes += static_cast<double>(cache.bytes);
  // A pass counts a vector each time that it is read, and a cache may hold just the vectors.
  const bool may_be_cached = reused_bytes < 8 * cache_bytes;
  return traffic.ceiling && traffic.ceiling->is_measured &&
         rate_of(traffic) > (may_be_cached ? most_from_caches : most_from_memory) * traffic.ceiling->value;
}

}  // namespace

void drop_exceeded_ceiling(Traffic& traffic, double reused_bytes, const DeviceInfo& device) {
  if (!exceeds_measurement(traffic, reused_bytes, device)) return;
  drop_ceilings(device);
  traffic.ceiling.reset();
}

void drop_exceeded_ceiling(Traffic& traffic, double reused_bytes, const Context& context) {
  if (!traffic.ceiling || !exceeds_measurement(traffic, reused_bytes, describe(*device_of(context)))) return;
  for (const auto& device : state_of(context).devices) drop_ceilings(describe(*device));
  traffic.ceiling.reset();
}

std::string traffic_text(const Traffic& traffic) {
  const std::string rate = format_quantity(rate_of(traffic), "B/s");
  const std::optional<Ceiling>& ceiling = traffic.ceiling;
  if (!ceiling) return rate + "; headrace probe --measure finds the device's ceiling";
  const double percent = std::round(100 * rate_of(traffic) / ceiling->value);
  return fmt::format(
      "{}, {:.0f}% of the {} {}{}", rate, percent, ceiling->is_measured ? "measured" : "theoretical",
      format_quantity(ceiling->value, "B/s"), percent > 100 ? ", with the help of caches" : "");
}

Json traffic_json(const Traffic& traffic) {
  const std::optional<Ceiling>& ceiling = traffic.ceiling;
  return {{"bytes_per_second", rate_of(traffic)},
          {"ceiling", ceiling_json(ceiling)},
          {"share_of_ceiling", ceiling ? Json(rate_of(traffic) / ceiling->value) : Json()}};
}

Json ceiling_json(const std::optional<Ceiling>& ceiling) {
  return ceiling ? Json{{"value", ceiling->value}, {"measured", ceiling->is_measured}} : Json();
}

}  // namespace headrace::cli
