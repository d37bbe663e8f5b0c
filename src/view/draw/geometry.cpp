#include "view/draw/geometry.hpp"

#include <algorithm>
#include <cmath>

namespace headrace::view {
namespace {

// Of the values of a flat field.
constexpr float half_height = 0.45F;

}  // namespace

Geometry Geometry::of_grid(std::array<std::int64_t, 3> nodes, int components) {
  const bool is_flat = nodes[2] == 1;
  Geometry grid = {
      .kind = is_flat ? Kind::surface : Kind::slices, .components = components, .is_flat = is_flat};
  const auto cells = [](std::int64_t count) {
    return static_cast<float>(std::max<std::int64_t>(count - 1, 1));
  };
  for (int axis = 0; axis < 3; ++axis) {
    grid.nodes.at(axis) = static_cast<int>(nodes.at(axis));
    grid.extent.at(axis) = cells(nodes.at(axis)) / cells(std::ranges::max(nodes));
  }
  if (is_flat) grid.extent[2] = half_height;
  return grid;
}

Geometry Geometry::of_points(const HostDense& points, int components) {
  Geometry cloud = {
      .kind = Kind::points, .components = components, .nodes = {static_cast<int>(points.rows), 1, 1}};
  cloud.points.assign(points.rows, {0.5F, 0.5F, 0.5F});
  // Halves, which cannot overflow. An axis along which all points are the same is passed over.
  std::array<double, 3> sizes{};
  int axes = 0;
  for (std::int64_t column = 0; column < points.columns; ++column) {
    const auto [low, high] = std::ranges::minmax(points.column(column));
    const double size = high / 2 - low / 2;
    if (size == 0) continue;
    for (std::int64_t i = 0; i < points.rows; ++i)
      cloud.points[i].at(axes) = static_cast<float>((points.column(column)[i] / 2 - low / 2) / size);
    sizes.at(axes++) = size;
  }
  double volume = 1;
  for (int axis = 0; axis < 3; ++axis) {
    cloud.extent.at(axis) = axis < axes ? static_cast<float>(sizes.at(axis) / std::ranges::max(sizes)) : 0;
    if (axis < axes) volume *= 2 * cloud.extent.at(axis);
  }
  cloud.is_flat = axes < 3;
  if (cloud.is_flat) cloud.extent[2] = half_height;
  cloud.spacing =
      static_cast<float>(std::pow(volume / static_cast<double>(points.rows), 1.0 / std::max(axes, 1)));
  return cloud;
}

}  // namespace headrace::view
