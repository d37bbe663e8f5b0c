// Each kind of cell as flat pieces between its nodes, which are numbered within the cell.
#pragma once

#include <cstdint>
#include <vector>

namespace headrace::view {

struct CellTable {
  struct Piece {
    std::uint8_t nodes[4];
  };

  std::uint8_t node_count;
  std::uint8_t corner_count;
  // A cell of two dimensions is its own one face.
  std::uint8_t face_count;
  // A triangle has its last corner twice.
  Piece faces[6];
  // A bit for each face that a node lies on. Two nodes on an edge of the cell share two bits, so a cell of
  // two dimensions has further bits for its sides.
  std::uint8_t face_bits[27];

  // Only of a quadratic cell. A triangle's fourth number is its face.
  std::uint8_t triangle_count;
  std::uint8_t tetrahedron_count;
  Piece triangles[48];
  Piece tetrahedra[40];
};

// By mesh::CellKind.
const std::vector<CellTable>& cell_tables();

}  // namespace headrace::view
