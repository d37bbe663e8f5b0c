#include "view/draw/colours.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace headrace::view {
namespace {

// The constants are those of Ottosson's Oklab, in which equal distances look equal.
Colour from_oklab(double lightness, double a, double b) {
  const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  const auto encoded = [](double linear) {
    const double part = linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
    return static_cast<std::uint8_t>(std::lround(255 * std::clamp(part, 0.0, 1.0)));
  };
  return {encoded(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
          encoded(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
          encoded(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

}  // namespace

std::array<Colour, colour_count> colour_map() {
  std::array<Colour, colour_count> colours{};
  for (int i = 0; i < colour_count; ++i) {
    const double t = i / (colour_count - 1.0);
    const double hue = std::lerp(305, 100, t) * std::numbers::pi / 180;
    // sRGB has little room around teal.
    const double chroma = 0.095 + 0.24 * (t - 0.42) * (t - 0.42);
    colours.at(i) = from_oklab(std::lerp(0.30, 0.92, t), chroma * std::cos(hue), chroma * std::sin(hue));
  }
  return colours;
}

}  // namespace headrace::view
