#include "facts.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>

namespace headrace::cli {

std::string to_text(const Facts& facts) {
  std::string text;
  for (const auto& [label, value] : facts) text += summary_line(label, value);
  return text;
}

std::string format_quantity(double value, std::string_view unit) {
  constexpr std::array prefixes = {"p", "n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
  std::size_t prefix = 4;
  for (; value > 0 && value < 0.9995 && prefix > 0; --prefix) value *= 1000;
  for (; value >= 999.5 && prefix + 1 < prefixes.size(); ++prefix) value /= 1000;
  return fmt::format("{:.3g} {}{}", value, prefixes[prefix], unit);
}

std::string format_binary(double bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:g} {}", std::round(10 * bytes) / 10, units[unit]);
}

}  // namespace headrace::cli
