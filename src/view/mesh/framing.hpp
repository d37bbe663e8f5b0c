// Where a mesh lies, and the side to see it from.
#pragma once

#include "mesh/placement.hpp"
#include "view/draw/scene.hpp"
#include "view/mesh/look.hpp"

namespace headrace::view {

// Of the nodes that cells have. A mesher's other points, such as an arc's centre, may lie far off.
struct Framing {
  // Throws InputError where the look does not go with the mesh or the field. That has no components where
  // there is none.
  Framing(const mesh::Mesh& mesh, const mesh::Placement& field, const Look& asked);

  // The mesh's nodes in the scene, where the box's longest side runs from -1 to 1.
  HostArray<float> points_of(const mesh::Mesh& mesh) const;
  // What displacements are multiplied by. It is 0 without a warp.
  double warp_scale(Range range) const;

  Look look;
  std::array<double, 3> middle{};
  double half_side = 0;
  // Half of the box, in the scene.
  std::array<float, 3> extent{};
  // Of a mesh that lies in a plane.
  std::optional<std::array<float, 3>> normal;
  Sight first_sight;
};

}  // namespace headrace::view
