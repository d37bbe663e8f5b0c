// Where a field's nodes are: on a grid with x fastest, or at points.
#pragma once

#include <array>
#include <vector>

#include "headrace/dense.hpp"

namespace headrace::view {

struct Geometry {
  enum class Kind { surface, slices, points };

  static Geometry of_grid(std::array<std::int64_t, 3> nodes, int components);
  // A row for each, with one to three columns.
  static Geometry of_points(const HostDense& points, int components);

  Kind kind = Kind::surface;
  int components = 1;
  // Of points, the first is their count.
  std::array<int, 3> nodes = {1, 1, 1};
  // Half of the box, whose longest side is 2.
  std::array<float, 3> extent = {1, 1, 1};
  // Whether z is free to show the value.
  bool is_flat = false;
  // From 0 to 1 in the box.
  std::vector<std::array<float, 3>> points;
  // About how far apart they are, where the box's longest side is 2.
  float spacing = 0;
};

}  // namespace headrace::view
