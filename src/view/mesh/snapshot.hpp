// A field that is already there, on its mesh.
#pragma once

#include "view/draw/renderer.hpp"
#include "view/mesh/mesh_scene.hpp"

namespace headrace::view {

// An OpenGL context must be current.
class MeshPicture {
 public:
  // `values` are the placement's rows, in the host's memory or the context's.
  MeshPicture(const Context& context, const mesh::Mesh& mesh, const mesh::Placement& placement,
              std::span<const double> values, const Framing& framing,
              SharingPath path = SharingPath::automatic);

  // The caption also says the warp's scale.
  void draw(const Sight& sight, const std::string& caption);

  const Renderer& renderer() const { return renderer_; }
  Range range() const { return range_; }
  double warp_scale() const { return warp_scale_; }
  const Sharing& sharing() const { return field_.sharing(); }

 private:
  SharedBuffer field_;
  Range range_;
  double warp_scale_;
  Renderer renderer_;
};

struct Snapshot {
  // RGB from the top row down.
  std::vector<std::uint8_t> pixels;
  Range range;
};

// The first view, in an OpenGL context of its own.
Snapshot take_snapshot(const Context& context, const mesh::Mesh& mesh, const mesh::Placement& placement,
                       std::span<const double> values, const Look& look, const std::string& caption);

}  // namespace headrace::view
