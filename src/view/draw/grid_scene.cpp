#include "view/draw/grid_scene.hpp"

#include "view/draw/shaders.hpp"

namespace headrace::view {
namespace {

using Kind = Geometry::Kind;

// Finer triangles would be smaller than pixels. The colours have every node.
constexpr int most_surface_cells = 512;

Program program_for(Kind kind) {
  using namespace shaders;
  if (kind == Kind::surface) return {common, surface_vertex, surface_fragment};
  if (kind == Kind::slices) return {common, slices_vertex, slices_fragment};
  return {common, points_vertex, points_fragment};
}

}  // namespace

GridScene::GridScene(Geometry geometry)
    : geometry_(std::move(geometry)),
      field_program_(program_for(geometry_.kind)),
      box_program_(shaders::common, shaders::box_vertex, shaders::box_fragment),
      vertices_(decltype(vertices_)::made_by(glCreateVertexArrays)) {
  if (geometry_.kind == Kind::points) {
    constexpr int point_bytes = sizeof geometry_.points[0];
    points_ = make_buffer(point_bytes * geometry_.points.size(), geometry_.points.data(), 0);
    geometry_.points = {};
    glVertexArrayVertexBuffer(vertices_, 0, points_, 0, point_bytes);
    glVertexArrayAttribFormat(vertices_, 0, 3, GL_FLOAT, GL_FALSE, 0);
  }
}

std::int64_t GridScene::field_size() const {
  const auto [x, y, z] = geometry_.nodes;
  return std::int64_t{x} * y * z * geometry_.components;
}

float GridScene::use(const Program& program, const Sight& sight, Range range, int width) const {
  use_for_field(program, sight.camera, range, geometry_.components);
  glUniform3iv(program["nodes"], 1, geometry_.nodes.data());
  glUniform3fv(program["extent"], 1, geometry_.extent.data());
  glUniform3fv(program["cut"], 1, sight.cut.data());

  // The box fits as the eye goes round it at the usual height, with room for the perspective.
  const auto [x, y, z] = geometry_.extent;
  const std::array<float, 3> up = Camera{.azimuth = 0}.axes()[1];
  const double across = std::hypot(x, y);
  const auto pixels =
      static_cast<float>(sight.camera.zoom / 1.18 *
                         std::min(width / (2 * across), sight.height / (2 * (across * up[1] + z * up[2]))));
  glUniform2f(program["lens"], 2 * pixels / static_cast<float>(width),
              2 * pixels / static_cast<float>(sight.height));
  return pixels;
}

void GridScene::draw(const Sight& sight, Range range, int width) {
  glBindVertexArray(vertices_);
  glEnable(GL_PROGRAM_POINT_SIZE);
  use(box_program_, sight, range, width);
  glDrawArraysInstanced(GL_LINES, 0, 8, geometry_.kind == Kind::slices ? 9 : 3);
  const float pixels = use(field_program_, sight, range, width);
  if (geometry_.kind == Kind::surface) {
    const auto cells = [&](int axis) {
      return std::clamp(geometry_.nodes.at(axis) - 1, 1, most_surface_cells);
    };
    glUniform2i(field_program_["cells"], cells(0), cells(1));
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 2 * (cells(0) + 1), cells(1));
  } else if (geometry_.kind == Kind::slices) {
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, 3);
  } else {
    glUniform1i(field_program_["is_flat"], geometry_.is_flat ? GL_TRUE : GL_FALSE);
    glUniform1f(field_program_["point_pixels"], std::clamp(1.3F * geometry_.spacing * pixels, 2.0F,
                                                           2 + static_cast<float>(sight.height) / 40));
    glEnableVertexArrayAttrib(vertices_, 0);
    glDrawArrays(GL_POINTS, 0, geometry_.nodes[0]);
    glDisableVertexArrayAttrib(vertices_, 0);
  }
}

}  // namespace headrace::view
