#include "view/draw/renderer.hpp"

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "view/draw/colours.hpp"

namespace headrace::view {
namespace {

constexpr int samples_per_pixel = 4;

}  // namespace

Renderer::Renderer(std::unique_ptr<Scene> scene, GLuint field)
    : scene_(std::move(scene)),
      field_(GlTexture::made_by(glCreateTextures, GL_TEXTURE_BUFFER)),
      colours_(GlTexture::made_by(glCreateTextures, GL_TEXTURE_1D)),
      no_vertices_(decltype(no_vertices_)::made_by(glCreateVertexArrays)) {
  require_texels(scene_->field_size(), "values in the field");
  glTextureBuffer(field_, GL_RG32UI, field);
  glTextureStorage1D(colours_, 1, GL_RGB8, colour_count);
  glTextureSubImage1D(colours_, 0, 0, colour_count, GL_RGB, GL_UNSIGNED_BYTE, colour_map().data());
  glTextureParameteri(colours_, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
  glTextureParameteri(colours_, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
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
  if (const int most = gl_limit(GL_MAX_RENDERBUFFER_SIZE); std::max(width, height) > most)
    throw InputError(fmt::format("{} draws pictures of up to {} pixels a side", renderer_name(), most));
  width_ = width;
  height_ = height;
  fine_ = make_canvas(samples_per_pixel);
  resolved_ = make_canvas(0);
  check_gl("make room for the picture");
}

void Renderer::draw(const Sight& sight, Range range, std::string_view caption) {
  resize(sight.width, sight.height);
  glBindFramebuffer(GL_FRAMEBUFFER, fine_.frame);
  glClearColor(1, 1, 1, 1);
  glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
  glBindVertexArray(no_vertices_);
  glBindTextureUnit(0, field_);
  glBindTextureUnit(1, colours_);
  glEnable(GL_DEPTH_TEST);
  const bool has_field = scene_->field_size() > 0;
  const int scene_width =
      has_field ? std::max(width_ - Legend::width_for(height_), (width_ + 1) / 2) : width_;
  glViewport(0, 0, scene_width, height_);
  scene_->draw(sight, range, scene_width);

  glDisable(GL_DEPTH_TEST);
  glViewport(0, 0, width_, height_);
  if (has_field) legend_.draw(width_, height_, range, caption);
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
