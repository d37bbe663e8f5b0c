#include "view/mesh/cell_tables.hpp"

#include <algorithm>

#include "mesh/mesh.hpp"

namespace headrace::view {
namespace {

using LocalNodes = std::vector<int>;

// In VTK's order of the nodes that follow the corners: those of the edges, of the faces, and of the body.
struct CellShape {
  int corners;
  std::vector<LocalNodes> faces;
  std::vector<std::pair<int, int>> edges;
};

CellTable::Piece piece_of(int a, int b, int c, int d) {
  const auto narrow = [](int node) { return static_cast<std::uint8_t>(node); };
  return {{narrow(a), narrow(b), narrow(c), narrow(d)}};
}

class TableMaker {
 public:
  TableMaker(const CellShape& shape, mesh::CellKind kind)
      : shape_(shape), nodes_(mesh::facts_of(kind).nodes) {}

  CellTable make() {
    table_.node_count = static_cast<std::uint8_t>(nodes_);
    table_.corner_count = static_cast<std::uint8_t>(shape_.corners);
    for (const LocalNodes& face : shape_.faces) {
      for (const int corner : face) table_.face_bits[corner] |= 1 << table_.face_count;
      table_.faces[table_.face_count++] = piece_of(face[0], face[1], face[2], face.back());
    }
    for (std::size_t side = 0; side < shape_.edges.size() && !is_solid(); ++side) {
      table_.face_bits[shape_.edges[side].first] |= 2 << side;
      table_.face_bits[shape_.edges[side].second] |= 2 << side;
    }
    if (nodes_ == shape_.corners) return table_;

    for (const auto& [a, b] : shape_.edges)
      table_.face_bits[between(a, b)] = table_.face_bits[a] & table_.face_bits[b];
    for (int face = 0; face < table_.face_count; ++face) split_face(face);
    for (int corner = 0; corner < shape_.corners && is_solid(); ++corner) cut_corner(corner);
    return table_;
  }

 private:
  bool is_solid() const { return shape_.faces.size() > 1; }
  int first_centre() const { return shape_.corners + static_cast<int>(shape_.edges.size()); }
  bool has_centres() const { return nodes_ > first_centre(); }

  int between(int a, int b) const {
    const auto edge = std::ranges::find_if(shape_.edges, [&](std::pair<int, int> ends) {
      return ends == std::pair(a, b) || ends == std::pair(b, a);
    });
    return shape_.corners + static_cast<int>(edge - shape_.edges.begin());
  }

  // Without its corners a solid is convex, so it is the cones from one of its nodes over its sides.
  void add_cone(int a, int b, int c) {
    const int apex = has_centres() ? nodes_ - 1 : shape_.corners;
    const std::uint8_t* bits = table_.face_bits;
    if (is_solid() && apex != a && apex != b && apex != c && (bits[apex] & bits[a] & bits[b] & bits[c]) == 0)
      table_.tetrahedra[table_.tetrahedron_count++] = piece_of(apex, a, b, c);
  }

  void split_face(int face) {
    const LocalNodes& corners = shape_.faces[face];
    const std::size_t count = corners.size();
    const auto middle = [&](std::size_t i) { return between(corners[i % count], corners[(i + 1) % count]); };
    const auto add = [&](int a, int b, int c) {
      table_.triangles[table_.triangle_count++] = piece_of(a, b, c, face);
    };
    const int hub = has_centres() ? first_centre() + face : middle(0);
    table_.face_bits[hub] |= 1 << face;
    for (std::size_t i = 0; i < count; ++i) {
      add(middle(i), corners[(i + 1) % count], middle(i + 1));
      if (middle(i) == hub || middle(i + 1) == hub) continue;
      add(hub, middle(i), middle(i + 1));
      add_cone(hub, middle(i), middle(i + 1));
    }
  }

  void cut_corner(int corner) {
    LocalNodes near;
    for (const auto& [a, b] : shape_.edges) {
      if (a == corner || b == corner) near.push_back(between(a, b));
    }
    table_.tetrahedra[table_.tetrahedron_count++] = piece_of(corner, near[0], near[1], near[2]);
    add_cone(near[0], near[1], near[2]);
  }

  const CellShape& shape_;
  int nodes_;
  CellTable table_{};
};

std::vector<CellTable> make_cell_tables() {
  const CellShape triangle = {3, {{0, 1, 2}}, {{0, 1}, {1, 2}, {2, 0}}};
  const CellShape quad = {4, {{0, 1, 2, 3}}, {{0, 1}, {1, 2}, {2, 3}, {3, 0}}};
  const CellShape tetra = {
      4, {{0, 1, 3}, {1, 2, 3}, {2, 0, 3}, {0, 2, 1}}, {{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}}};
  // Opposite faces start alike, so that neighbours in a grid split the face between them alike.
  const CellShape hexahedron = {
      8,
      {{0, 3, 7, 4}, {1, 2, 6, 5}, {0, 1, 5, 4}, {3, 2, 6, 7}, {0, 1, 2, 3}, {4, 5, 6, 7}},
      {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {4, 5}, {5, 6}, {6, 7}, {7, 4}, {0, 4}, {1, 5}, {2, 6}, {3, 7}}};
  const CellShape wedge = {6, {{0, 1, 2}, {3, 5, 4}, {0, 3, 4, 1}, {1, 4, 5, 2}, {2, 5, 3, 0}}};
  const CellShape pyramid = {5, {{0, 3, 2, 1}, {0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {3, 0, 4}}};
  std::vector<CellTable> tables;
  for (const CellShape* shape : {&triangle, &triangle, &quad, &quad, &quad, &tetra, &tetra, &hexahedron,
                                 &hexahedron, &hexahedron, &wedge, &pyramid})
    tables.push_back(TableMaker(*shape, static_cast<mesh::CellKind>(tables.size())).make());
  return tables;
}

}  // namespace

const std::vector<CellTable>& cell_tables() {
  static const std::vector<CellTable> tables = make_cell_tables();
  return tables;
}

}  // namespace headrace::view
