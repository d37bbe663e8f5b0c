#include "view/draw/renderer.hpp"

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "view/draw/colours.hpp"
#include "view/draw/shaders.hpp"

namespace headrace::view {
namespace {

using Kind = Geometry::Kind;

// Finer triangles would be smaller than pixels. The colours have every node.
constexpr int most_surface_cells = 512;
constexpr int samples_per_pixel = 4;

GLint limit_of(GLenum name) {
  GLint value = 0;
  glGetIntegerv(name, &value);
  return value;
}

Program program_for(Kind kind) {
  using namespace shaders;
  if (kind == Kind::surface) return {common, surface_vertex, surface_fragment};
  if (kind == Kind::slices) return {common, slices_vertex, slices_fragment};
  return {common, points_vertex, points_fragment};
}

}  // namespace

Renderer::Renderer(Geometry geometry, GLuint field)
    : geometry_(std::move(geometry)),
      field_program_(program_for(geometry_.kind)),
      box_program_(shaders::common, shaders::box_vertex, shaders::box_fragment),
      field_(GlTexture::made_by(glCreateTextures, GL_TEXTURE_BUFFER)),
      colours_(GlTexture::made_by(glCreateTextures, GL_TEXTURE_1D)),
      vertices_(decltype(vertices_)::made_by(glCreateVertexArrays)) {
  const auto [x, y, z] = geometry_.nodes;
  if (const std::int64_t values = std::int64_t{x} * y * z * geometry_.components;
      values > limit_of(GL_MAX_TEXTURE_BUFFER_SIZE)) {
    throw InputError(fmt::format("the field has {} values, and {} can draw {}", values, renderer_name(),
                                 limit_of(GL_MAX_TEXTURE_BUFFER_SIZE)));
  }
  glTextureBuffer(field_, GL_RG32UI, field);
  glTextureStorage1D(colours_, 1, GL_RGB8, colour_count);
  glTextureSubImage1D(colours_, 0, 0, colour_count, GL_RGB, GL_UNSIGNED_BYTE, colour_map().data());
  glTextureParameteri(colours_, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
  glTextureParameteri(colours_, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
  if (geometry_.kind == Kind::points) {
    constexpr int point_bytes = sizeof geometry_.points[0];
    points_ = make_buffer(point_bytes * geometry_.points.size(), geometry_.points.data(), 0);
    geometry_.points = {};
    glVertexArrayVertexBuffer(vertices_, 0, points_, 0, point_bytes);
    glVertexArrayAttribFormat(vertices_, 0, 3, GL_FLOAT, GL_FALSE, 0);
  }
  check_gl("prepare the scene");
}

Renderer::Canvas Renderer::make_canvas(int samples) const {
  using Renderbuffer = GlObject<GlKind::renderbuffer>;
  Canvas canvas = {.frame = decltype(Canvas::frame)::made_by(glCreateFramebuffers)};
  const auto attach = [&](GLenum attachment, GLenum format) {
    Renderbuffer buffer = Renderbuffer::made_by(glCreateRenderbuffers);
    glNamedRenderbufferStorageMultisample(buffer, samples, format, width_, height_);
    glNamedFramebufferRenderbuffer(canvas.frame, attachment, GL_RENDERBUFFER, buffer);
    return buffer;
  };
  canvas.colour = attach(GL_COLOR_ATTACHMENT0, GL_RGBA8);
  if (samples > 0) canvas.depth = attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24);
  return canvas;
}

void Renderer::resize(int width, int height) {
  if (width == width_ && height == height_) return;
  if (const int most = limit_of(GL_MAX_RENDERBUFFER_SIZE); std::max(width, height) > most)
    throw InputError(fmt::format("{} draws pictures of up to {} pixels a side", renderer_name(), most));
  width_ = width;
  height_ = height;
  fine_ = make_canvas(samples_per_pixel);
  resolved_ = make_canvas(0);
  check_gl("make room for the picture");
}

float Renderer::use(const Program& program, const Sight& sight, Range range, int scene_width) const {
  program.use();
  glUniform1i(program["field"], 0);
  glUniform1i(program["colours"], 1);
  glUniform1i(program["components"], geometry_.components);
  // An even field takes the middle colour.
  const double scale = 0.5 / (range.high / 2 - range.low / 2);
  const bool is_even = !std::isfinite(scale);
  glUniform1d(program["low"], range.low);
  glUniform1d(program["scale"], is_even ? 0 : scale);
  glUniform1f(program["offset"], is_even ? 0.5F : 0);
  glUniform3iv(program["nodes"], 1, geometry_.nodes.data());
  glUniform3fv(program["extent"], 1, geometry_.extent.data());
  glUniform3fv(program["cut"], 1, sight.cut.data());
  glUniformMatrix3fv(program["axes"], 1, GL_FALSE, sight.camera.axes()[0].data());

  // The box fits as the eye goes round it at the usual height, with room for the perspective.
  const auto [x, y, z] = geometry_.extent;
  const std::array<float, 3> up = Camera{.azimuth = 0}.axes()[1];
  const double across = std::hypot(x, y);
  const auto pixels =
      static_cast<float>(sight.camera.zoom / 1.18 *
                         std::min(scene_width / (2 * across), height_ / (2 * (across * up[1] + z * up[2]))));
  glUniform2f(program["lens"], 2 * pixels / static_cast<float>(scene_width),
              2 * pixels / static_cast<float>(height_));
  return pixels;
}

void Renderer::draw(const Sight& sight, Range range, std::string_view caption) {
  resize(sight.width, sight.height);
  glBindFramebuffer(GL_FRAMEBUFFER, fine_.frame);
  glClearColor(1, 1, 1, 1);
  glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
  glBindVertexArray(vertices_);
  glBindTextureUnit(0, field_);
  glBindTextureUnit(1, colours_);
  glEnable(GL_DEPTH_TEST);
  glEnable(GL_PROGRAM_POINT_SIZE);
  const int scene_width = std::max(width_ - Legend::width_for(height_), (width_ + 1) / 2);
  glViewport(0, 0, scene_width, height_);

  use(box_program_, sight, range, scene_width);
  glDrawArraysInstanced(GL_LINES, 0, 8, geometry_.kind == Kind::slices ? 9 : 3);
  const float pixels = use(field_program_, sight, range, scene_width);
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
    glUniform1f(field_program_["point_pixels"],
                std::clamp(1.3F * geometry_.spacing * pixels, 2.0F, 2 + static_cast<float>(height_) / 40));
    glEnableVertexArrayAttrib(vertices_, 0);
    glDrawArrays(GL_POINTS, 0, geometry_.nodes[0]);
    glDisableVertexArrayAttrib(vertices_, 0);
  }

  glDisable(GL_DEPTH_TEST);
  glViewport(0, 0, width_, height_);
  legend_.draw(width_, height_, range, caption);
  glBlitNamedFramebuffer(fine_.frame, resolved_.frame, 0, 0, width_, height_, 0, 0, width_, height_,
                         GL_COLOR_BUFFER_BIT, GL_NEAREST);
  check_gl("draw");
}

std::vector<std::uint8_t> Renderer::pixels() const {
  const std::ptrdiff_t row_bytes = std::ptrdiff_t{3} * width_;
  std::vector<std::uint8_t> pixels(row_bytes * height_);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, resolved_.frame);
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glReadPixels(0, 0, width_, height_, GL_RGB, GL_UNSIGNED_BYTE, pixels.data());
  check_gl("read the picture");
  for (int row = 0; row < height_ / 2; ++row) {
    const auto first = pixels.begin() + row * row_bytes;
    std::swap_ranges(first, first + row_bytes, pixels.end() - (row + 1) * row_bytes);
  }
  return pixels;
}

void Renderer::show_in_window() const {
  glBlitNamedFramebuffer(resolved_.frame, 0, 0, 0, width_, height_, 0, 0, width_, height_,
                         GL_COLOR_BUFFER_BIT, GL_NEAREST);
  check_gl("show the picture");
}

}  // namespace headrace::view
