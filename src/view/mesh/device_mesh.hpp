// A mesh in a device's memory, and the triangles of its surface and of a cut through it.
#pragma once

#include <functional>

#include "headrace/context.hpp"
#include "mesh/mesh.hpp"
#include "runtime/buffer.hpp"
#include "view/mesh/cell_tables.hpp"

namespace headrace::view {

// A triangle of the surface is one of these. One of a cut is two: its corners lie between those of the first
// and those of the second.
struct Facet {
  std::int32_t nodes[3];
  // The cell times 8, and a bit for each side that is the cell's edge, by the corner across from it.
  std::uint32_t notes;
};

struct Plane {
  int axis;
  float at;
  // 1 or -1: the way to the part that is left out.
  float side;

  bool operator==(const Plane&) const = default;
};

class DeviceMesh {
 public:
  // Gives the device's memory for so many.
  using Room = std::function<Facet*(Count facets)>;

  // `points` stand for the mesh's own.
  DeviceMesh(const Context& context, const mesh::Mesh& mesh, std::span<const float> points);

  // Both return the count of triangles, in the order of their cells. With none they ask for no room.
  // Of the faces that only one solid has, and the flat cells that are no solid's face.
  Count list_surface(const Room& room) const;
  Count list_cut(Plane plane, const Room& room) const;

  struct View {
    Count cell_count;
    const CellTable* tables;
    const mesh::CellKind* kinds;
    const std::int64_t* offsets;
    const std::int32_t* nodes;
    const float* points;
  };

 private:
  View view() const;

  Context context_;
  Buffer<CellTable> tables_;
  Buffer<mesh::CellKind> kinds_;
  Buffer<std::int64_t> offsets_;
  Buffer<std::int32_t> nodes_;
  Buffer<float> points_;
};

}  // namespace headrace::view
