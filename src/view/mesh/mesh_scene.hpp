// A field on a mesh's surface, and on a plane through it.
#pragma once

#include "headrace/opengl.hpp"
#include "view/mesh/device_mesh.hpp"
#include "view/mesh/framing.hpp"

namespace headrace::view {

// A mesh's buffers are written seldom, so `automatic` shares wherever it can, and times nothing.
SharedBuffer mesh_buffer(const Context& context, std::size_t bytes, SharingPath path);

class MeshScene final : public Scene {
 public:
  // The triangles get to OpenGL by `path`.
  MeshScene(const Context& context, const mesh::Mesh& mesh, const mesh::Placement& field,
            const Framing& framing, SharingPath path);

  std::int64_t field_size() const override { return field_size_; }
  void draw(const Sight& sight, Range range, int width) override;

 private:
  struct FacetList {
    std::optional<SharedBuffer> buffer;
    GlTexture texture = GlTexture::made_by(glCreateTextures, GL_TEXTURE_BUFFER);
    Count triangles = 0;
  };

  void fill(FacetList& list, const std::function<Count(const DeviceMesh::Room&)>& make);
  void draw_list(const FacetList& list, bool is_cut) const;
  void set_lens(double displacement, int width, int height, double zoom) const;

  Context context_;
  Framing framing_;
  SharingPath path_;
  int components_;
  bool is_of_cells_;
  std::int64_t field_size_;
  Program program_;
  HostArray<float> host_points_;
  DeviceMesh mesh_;
  GlBuffer points_;
  GlTexture points_texture_;
  FacetList surface_;
  FacetList cut_;
  // That of `cut_`.
  std::optional<Plane> plane_;
};

}  // namespace headrace::view
