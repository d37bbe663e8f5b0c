// An eye that orbits the middle of a scene which lies within 1 of it along each axis. Up is z.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace headrace::view {

struct Camera {
  static constexpr float distance = 7;

  // In degrees, from the negative y axis and from the horizon.
  double azimuth = 35;
  double elevation = 28;
  double zoom = 1;

  void turn(double right, double up) {
    azimuth = std::remainder(azimuth + right, 360);
    elevation = std::clamp(elevation + up, -90.0, 90.0);
  }
  void magnify(double factor) { zoom = std::clamp(zoom * factor, 0.1, 1000.0); }

  // Rightwards, upwards, and towards the eye.
  std::array<std::array<float, 3>, 3> axes() const {
    constexpr float radians = 0.017453292F;
    const float around = radians * static_cast<float>(azimuth);
    const float above = radians * static_cast<float>(elevation);
    const float x = std::sin(around);
    const float y = -std::cos(around);
    return {{{-y, x, 0},
             {-x * std::sin(above), -y * std::sin(above), std::cos(above)},
             {x * std::cos(above), y * std::cos(above), std::sin(above)}}};
  }
};

}  // namespace headrace::view
