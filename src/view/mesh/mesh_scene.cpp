#include "view/mesh/mesh_scene.hpp"

#include "view/draw/shaders.hpp"
#include "view/mesh/mesh_shaders.hpp"

namespace headrace::view {

SharedBuffer mesh_buffer(const Context& context, std::size_t bytes, SharingPath path) {
  try {
    return {context, bytes, path == SharingPath::automatic ? SharingPath::shared : path};
  } catch (const DeviceError&) {
    return {context, bytes, path};
  }
}

MeshScene::MeshScene(const Context& context, const mesh::Mesh& mesh, const mesh::Placement& field,
                     const Framing& framing, SharingPath path)
    : context_(context),
      framing_(framing),
      path_(path),
      components_(field.components),
      is_of_cells_(field.is_of_cells),
      field_size_(field.size),
      program_(shaders::common, shaders::mesh_vertex, shaders::mesh_fragment),
      host_points_(framing.points_of(mesh)),
      mesh_(context, mesh, host_points_),
      points_(make_buffer(sizeof(float) * host_points_.size(), host_points_.data(), 0)),
      points_texture_(GlTexture::made_by(glCreateTextures, GL_TEXTURE_BUFFER)) {
  host_points_ = HostArray<float>();
  require_texels(mesh.node_count(), "nodes");
  glTextureBuffer(points_texture_, GL_RGB32F, points_);
  fill(surface_, [&](const DeviceMesh::Room& room) { return mesh_.list_surface(room); });
}

void MeshScene::fill(FacetList& list, const std::function<Count(const DeviceMesh::Room&)>& make) {
  // A mapping cannot be moved.
  std::unique_ptr<SharedBuffer::Mapping> mapping;
  list.triangles = make([&](Count facets) {
    require_texels(facets, "triangles");
    const std::size_t bytes = sizeof(Facet) * facets;
    // A moving plane's cut grows and shrinks, and registering a buffer is slow.
    const std::size_t ample = list.buffer ? 2 * bytes : bytes;
    SharedBuffer& buffer = list.buffer && list.buffer->bytes() >= bytes
                               ? *list.buffer
                               : list.buffer.emplace(mesh_buffer(context_, ample, path_));
    glTextureBuffer(list.texture, GL_RGBA32UI, buffer.name());
    mapping.reset(new SharedBuffer::Mapping(buffer.map()));  // NOLINT(modernize-make-unique)
    return mapping->as<Facet>().data();
  });
  if (mapping) mapping->release();
}

// The box fills the first view. It keeps its size as the eye moves, and as the warp swings.
void MeshScene::set_lens(double displacement, int width, int height, double zoom) const {
  const double shrink = 1 / (1 + displacement);
  const auto axes = framing_.first_sight.camera.axes();
  std::array<double, 2> reach{};
  for (int corner = 0; corner < 8; ++corner) {
    std::array<double, 3> seen{};
    for (int i = 0; i < 3; ++i) {
      for (int axis = 0; axis < 3; ++axis)
        seen.at(i) +=
            ((corner >> axis & 1) != 0 ? shrink : -shrink) * framing_.extent.at(axis) * axes.at(i).at(axis);
    }
    for (int i = 0; i < 2; ++i) {
      reach.at(i) = std::max(reach.at(i), (std::abs(seen.at(i)) + 0.75 * shrink * displacement) /
                                              (1 - seen[2] / Camera::distance));
    }
  }
  const double pixels = 0.9 * zoom * std::min(width / reach[0], height / reach[1]);
  glUniform1f(program_["shrink"], static_cast<float>(shrink));
  glUniform2f(program_["lens"], static_cast<float>(pixels / width), static_cast<float>(pixels / height));
}

void MeshScene::draw(const Sight& sight, Range range, int width) {
  std::array<float, 4> staying = {0, 0, 0, 1};
  if (sight.clip_axis) {
    const int axis = *sight.clip_axis;
    const float at = (2 * sight.cut.at(axis) - 1) * framing_.extent.at(axis);
    const Plane plane = {axis, at, Camera::distance * sight.camera.axes()[2].at(axis) < at ? -1.0F : 1.0F};
    if (plane_ != plane)
      fill(cut_, [&](const DeviceMesh::Room& room) { return mesh_.list_cut(plane, room); });
    plane_ = plane;
    staying.at(axis) = -plane.side;
    staying[3] = plane.side * at;
  }

  use_for_field(program_, sight.camera, range, components_);
  const double warp = framing_.warp_scale(range) / framing_.half_side;
  set_lens(std::min(std::abs(warp) * std::max(-range.low, range.high), 1e30), width, sight.height,
           sight.camera.zoom);
  glUniform1d(program_["warp"], warp * sight.swing);
  glUniform3fv(program_["normal"], 1, framing_.normal.value_or(std::array<float, 3>()).data());
  glUniform4fv(program_["plane"], 1, staying.data());
  glUniform1i(program_["is_of_cells"], is_of_cells_ ? GL_TRUE : GL_FALSE);
  glUniform1f(program_["edge_width"],
              sight.has_edges ? std::max(0.5F, static_cast<float>(sight.height) / 1440) : 0);
  glUniform1i(program_["points"], 2);
  glUniform1i(program_["facets"], 3);
  glBindTextureUnit(2, points_texture_);
  glEnable(GL_CLIP_DISTANCE0);
  if (sight.clip_axis) draw_list(cut_, true);
  draw_list(surface_, false);
  glDisable(GL_CLIP_DISTANCE0);
}

void MeshScene::draw_list(const FacetList& list, bool is_cut) const {
  if (list.triangles == 0) return;
  glUniform1i(program_["is_cut"], is_cut ? GL_TRUE : GL_FALSE);
  glBindTextureUnit(3, list.texture);
  glDrawArrays(GL_TRIANGLES, 0, static_cast<GLsizei>(3 * list.triangles));
}

}  // namespace headrace::view
