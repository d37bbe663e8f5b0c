#include "mesh/placement.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "headrace/error.hpp"

namespace headrace::mesh {

Placement Placement::of_all(const Mesh& mesh, std::int64_t rows, bool may_be_of_cells) {
  for (const bool is_of_cells : {false, true}) {
    const std::int64_t count = is_of_cells ? mesh.cell_count() : mesh.node_count();
    if (rows > 0 && rows % count == 0 && rows / count <= max_components && (may_be_of_cells || !is_of_cells))
      return {static_cast<int>(rows / count), is_of_cells, rows};
  }
  // Gmsh also saves the faces of a solid's boundary as cells.
  Placement solids = {1, true, mesh.cell_count()};
  for (std::int32_t cell = 0; cell < mesh.cell_count() && may_be_of_cells; ++cell) {
    if (mesh.kinds[cell] >= CellKind::tetra) solids.kept.push_back(cell);
  }
  if (rows > 0 && std::ssize(solids.kept) == rows) return solids;
  throw InputError(
      fmt::format("its {} rows do not fit the mesh's {} nodes{}, with 1 to {} for each. If supports were "
                  "eliminated, give the list of the kept unknowns",
                  rows, mesh.node_count(),
                  may_be_of_cells ? fmt::format(" or {} cells", mesh.cell_count()) : "", max_components));
}

Placement Placement::of_kept(const Mesh& mesh, std::span<const double> kept, int components) {
  if (kept.empty()) throw InputError("the list of kept unknowns is empty");
  const std::int64_t nodes = mesh.node_count();
  const int most = components > 0 ? std::min(components, max_components) : max_components;
  Placement placement;
  for (const double value : kept) {
    if (value < 0 || value >= static_cast<double>(nodes * most) || value != std::floor(value)) {
      throw InputError(
          fmt::format("entry {} of the kept unknowns is {}; they are whole numbers from 0, and the mesh has "
                      "{} nodes of {}{}",
                      placement.kept.size() + 1, value, nodes, components > 0 ? "" : "up to ", most));
    }
    placement.kept.push_back(static_cast<std::int32_t>(value));
  }
  const auto [first, last] = std::ranges::minmax(placement.kept);
  if (components == 0 && first > 0 && last % nodes == 0) {
    throw InputError(
        fmt::format("the kept unknowns end at {}, on {} nodes, so they seem to be counted from 1; "
                    "count them from 0",
                    last, nodes));
  }
  placement.components = components > 0 ? most : static_cast<int>(last / nodes + 1);
  placement.size = nodes * placement.components;
  std::vector<bool> is_listed(placement.size);
  for (const std::int32_t unknown : placement.kept) {
    if (is_listed[unknown])
      throw InputError(
          fmt::format("the kept unknowns list {} twice; give their numbers, and no mask", unknown));
    is_listed[unknown] = true;
  }
  return placement;
}

Placement Placement::of_array(const Array& array) {
  return {array.components, array.is_of_cells, std::ssize(array.values)};
}

void Placement::require_rows(std::int64_t given) const {
  if (given != rows())
    throw InputError(fmt::format("it has {} rows, and {} unknowns are kept", given, rows()));
}

HostArray<double> Placement::spread(std::span<const double> values) const {
  if (kept.empty()) return {values.begin(), values.end()};
  HostArray<double> whole(size, filler());
  for (std::size_t row = 0; row < kept.size(); ++row) whole[kept[row]] = values[row];
  return whole;
}

HostDense points_for_solver(const Mesh& mesh, const Placement& placement) {
  const int width = placement.components;
  const auto unknown = [&](std::int64_t row) { return placement.kept.empty() ? row : placement.kept[row]; };
  if ((width != 2 && width != 3 && width != 6) || placement.rows() % width != 0) return {};
  for (std::int64_t row = 0; row < placement.rows(); ++row) {
    if (unknown(row) != unknown(row - row % width) / width * width + row % width) return {};
  }
  HostDense points = {placement.rows() / width, std::min(width, 3)};
  for (std::int64_t axis = 0; axis < points.columns; ++axis) {
    for (std::int64_t i = 0; i < points.rows; ++i)
      points.values.push_back(mesh.points[3 * (unknown(i * width) / width) + axis]);
  }
  return points;
}

}  // namespace headrace::mesh
