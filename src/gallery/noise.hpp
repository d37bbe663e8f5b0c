// Pseudo-random material properties. Each is a hash of its place, so it needs no state and no order.
#pragma once

#include <array>
#include <cstdint>
#include <numbers>

namespace headrace::gallery {

using Point = std::array<std::int64_t, 3>;

// SplitMix64's output function, on coordinates below 2^21.
inline std::uint64_t hash(const Point& point) {
  auto bits = static_cast<std::uint64_t>(point[0] | point[1] << 21 | point[2] << 42) + 1;
  bits *= 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// In [0, 1).
inline double uniform_noise(const Point& point) { return static_cast<double>(hash(point) >> 11) * 0x1p-53; }

// The sum of four uniform numbers: close to a standard normal one, without its far tails.
inline double normal_noise(const Point& point) {
  const std::uint64_t bits = hash(point);
  const std::uint64_t sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
  return (static_cast<double>(sum) * 0x1p-16 - 2) * std::numbers::sqrt3;
}

// Normal noise at every eighth point, and a smooth blend between.
inline double smooth_noise(const Point& point) {
  constexpr int spacing = 8;
  double sum = 0;
  for (int corner = 0; corner < 8; ++corner) {
    Point knot{};
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const int is_far = corner >> axis & 1;
      const double t = (static_cast<double>(point[axis] % spacing) + 0.5) / spacing;
      const double blend = t * t * (3 - 2 * t);
      knot[axis] = point[axis] / spacing + is_far;
      weight *= is_far ? blend : 1 - blend;
    }
    sum += weight * normal_noise(knot);
  }
  return sum;
}

}  // namespace headrace::gallery
