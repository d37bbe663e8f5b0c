#include "mesh/mesh.hpp"

#include <algorithm>
#include <cmath>

#include "io/format_error.hpp"
#include "io/numbers.hpp"

namespace headrace::mesh {

Array Array::part(int first, int count) const {
  const std::size_t items = values.size() / components;
  Array taken = {name, count, is_of_cells, HostArray<double>(items * count, 0)};
  for (std::size_t i = 0; i < items; ++i)
    std::copy_n(&values[i * components + first], std::min(count, components - first),
                &taken.values[i * count]);
  return taken;
}

void Mesh::add_node(const std::array<double, 3>& point) {
  if (node_count() == max_nodes) io::refuse("a mesh may have {} nodes", max_nodes);
  for (const double coordinate : point) {
    if (!std::isfinite(coordinate)) io::refuse("a node's coordinate is {}", coordinate);
    points.push_back(coordinate);
  }
}

void Mesh::add_cell(CellKind kind, std::span<const std::int64_t> cell_nodes) {
  const CellFacts& facts = facts_of(kind);
  if (cell_count() + 1 == max_cells) io::refuse("a mesh must have fewer than {} cells", max_cells);
  if (std::ssize(cell_nodes) < facts.nodes)
    io::refuse("a {} has {} nodes, and this one has {}", facts.name, facts.nodes, cell_nodes.size());
  for (const std::int64_t node : cell_nodes.first(facts.nodes)) {
    if (node < 0 || node >= node_count())
      io::refuse("a cell has node {}, and the mesh's {} nodes are counted from 0", node, node_count());
    nodes.push_back(static_cast<std::int32_t>(node));
  }
  kinds.push_back(kind);
  offsets.push_back(std::ssize(nodes));
}

void Mesh::add_polygon(std::span<const std::int64_t> corners) {
  if (corners.size() <= 4)
    return add_cell(corners.size() == 4 ? CellKind::quad : CellKind::triangle, corners);
  for (std::size_t i = 2; i < corners.size(); ++i)
    add_cell(CellKind::triangle, std::array{corners[0], corners[i - 1], corners[i]});
}

const Array* Mesh::find(std::string_view name) const {
  auto found = std::ranges::find(arrays, name, &Array::name);
  if (found == arrays.end()) {
    found = std::ranges::find(arrays, io::lower_case(name),
                              [](const Array& array) { return io::lower_case(array.name); });
  }
  return found == arrays.end() ? nullptr : &*found;
}

const Array* Mesh::likely_field() const {
  for (const bool is_of_cells : {false, true}) {
    for (const Array& array : arrays) {
      if (array.is_of_cells == is_of_cells && !array.name.starts_with("gmsh:") &&
          !array.name.starts_with("vtk"))
        return &array;
    }
  }
  return nullptr;
}

std::string Mesh::array_names() const {
  std::string names;
  for (const Array& array : arrays) names += (names.empty() ? "" : ", ") + io::excerpt(array.name);
  return names.empty() ? "none" : names;
}

}  // namespace headrace::mesh
