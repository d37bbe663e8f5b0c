#include "traffic.hpp"

#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "facts.hpp"

namespace headrace::cli {
namespace {

double rate_of(const Traffic& traffic) { return traffic.seconds > 0 ? traffic.bytes / traffic.seconds : 0; }

}  // namespace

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
