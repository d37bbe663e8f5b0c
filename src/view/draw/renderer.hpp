// Draws a field of doubles that lies in an OpenGL buffer, in a context that it has to itself.
#pragma once

#include <memory>
#include <vector>

#include "view/draw/legend.hpp"
#include "view/draw/scene.hpp"

namespace headrace::view {

class Renderer {
 public:
  // Throws InputError where the field is larger than OpenGL can read.
  Renderer(std::unique_ptr<Scene> scene, GLuint field);

  // Queues a picture. Throws InputError where it is larger than OpenGL can draw.
  void draw(const Sight& sight, Range range, std::string_view caption);

  // The last picture, as RGB from the top row down.
  std::vector<std::uint8_t> pixels() const;
  void show_in_window() const;

 private:
  struct Canvas {
    GlObject<GlKind::renderbuffer> colour;
    GlObject<GlKind::renderbuffer> depth;
    GlObject<GlKind::framebuffer> frame;
  };

  Canvas make_canvas(int samples) const;
  void resize(int width, int height);

  std::unique_ptr<Scene> scene_;
  Legend legend_;
  GlTexture field_;
  GlTexture colours_;
  // OpenGL needs one even for shaders that make their own.
  GlObject<GlKind::vertex_array> no_vertices_;

  int width_ = 0;
  int height_ = 0;
  // With several samples a pixel, and with their mean.
  Canvas fine_;
  Canvas resolved_;
};

}  // namespace headrace::view
