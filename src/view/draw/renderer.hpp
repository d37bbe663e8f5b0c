// Draws a field of doubles that lies in an OpenGL buffer, in a context that it has to itself.
#pragma once

#include <vector>

#include "view/draw/camera.hpp"
#include "view/draw/geometry.hpp"
#include "view/draw/legend.hpp"

namespace headrace::view {

struct Sight {
  int width = 1280;
  int height = 720;
  Camera camera;
  // Where the slices cross, or the corner that is cut from a cloud of points, from 0 to 1 in the box.
  std::array<float, 3> cut = {0.5F, 0.5F, 0.5F};
};

class Renderer {
 public:
  // Throws InputError where the field is larger than OpenGL can read.
  Renderer(Geometry geometry, GLuint field);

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
  // Returns the pixels of a length of 1 in the middle of the scene.
  float use(const Program& program, const Sight& sight, Range range, int scene_width) const;

  Geometry geometry_;
  Program field_program_;
  Program box_program_;
  Legend legend_;
  GlTexture field_;
  GlTexture colours_;
  GlBuffer points_;
  GlObject<GlKind::vertex_array> vertices_;

  int width_ = 0;
  int height_ = 0;
  // With several samples a pixel, and with their mean.
  Canvas fine_;
  Canvas resolved_;
};

}  // namespace headrace::view
