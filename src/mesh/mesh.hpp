// An unstructured mesh in host memory, with its cells' nodes in VTK's order.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "headrace/host_array.hpp"

namespace headrace::mesh {

enum class CellKind : std::uint8_t {
  triangle,
  triangle6,
  quad,
  quad8,
  quad9,
  tetra,
  tetra10,
  hexahedron,
  hexahedron20,
  hexahedron27,
  wedge,
  pyramid
};

struct CellFacts {
  // As meshio has it.
  const char* name;
  int nodes;
  int vtk_type;
};

inline constexpr std::array<CellFacts, 12> cell_facts = {{{"triangle", 3, 5},
                                                          {"triangle6", 6, 22},
                                                          {"quad", 4, 9},
                                                          {"quad8", 8, 23},
                                                          {"quad9", 9, 28},
                                                          {"tetra", 4, 10},
                                                          {"tetra10", 10, 24},
                                                          {"hexahedron", 8, 12},
                                                          {"hexahedron20", 20, 25},
                                                          {"hexahedron27", 27, 29},
                                                          {"wedge", 6, 13},
                                                          {"pyramid", 5, 14}}};

constexpr const CellFacts& facts_of(CellKind kind) { return cell_facts.at(static_cast<std::size_t>(kind)); }

// So that a cell and one of its faces have one 32-bit number, and so has each unknown.
inline constexpr std::int64_t max_cells = std::int64_t{1} << 28;
inline constexpr int max_components = 9;
inline constexpr std::int64_t max_nodes = 200'000'000;

struct Array {
  // So many of its components from `first`, with zeros for those that it lacks.
  Array part(int first, int count) const;

  std::string name;
  int components = 1;
  bool is_of_cells = false;
  // Node by node, or cell by cell.
  HostArray<double> values;
};

struct Mesh {
  std::int64_t node_count() const { return std::ssize(points) / 3; }
  std::int64_t cell_count() const { return std::ssize(kinds); }

  // Both throw io::FormatError, which says what is wrong, and leaves the place to the reader.
  void add_node(const std::array<double, 3>& point);
  // It takes as many of `cell_nodes` as the kind has. Those must have been added.
  void add_cell(CellKind kind, std::span<const std::int64_t> cell_nodes);
  // Triangles around its first corner, unless it is a quadrilateral.
  void add_polygon(std::span<const std::int64_t> corners);

  // In any letter case, where no name fits exactly.
  const Array* find(std::string_view name) const;
  // The first that is no mesher's own note, and of those one of the nodes.
  const Array* likely_field() const;
  // Such as "'u', 'stress'", safe to print.
  std::string array_names() const;

  // x, y and z of each node.
  HostArray<double> points;
  HostArray<CellKind> kinds;
  HostArray<std::int64_t> offsets = {0};
  HostArray<std::int32_t> nodes;
  std::vector<Array> arrays;
};

}  // namespace headrace::mesh
