// What a renderer draws beside its legend, and how the user looks at it.
#pragma once

#include <optional>

#include "view/draw/camera.hpp"
#include "view/draw/program.hpp"
#include "view/field.hpp"

namespace headrace::view {

struct Sight {
  int width = 1280;
  int height = 720;
  Camera camera;
  // From 0 to 1 in the box: where the slices cross, the corner that is cut from a cloud of points, or the
  // planes that may cut a mesh.
  std::array<float, 3> cut = {0.5F, 0.5F, 0.5F};
  // The rest is for a mesh. What lies between the plane across this axis and the eye is left out.
  std::optional<int> clip_axis;
  bool has_edges = false;
  // Of the warp, from -1 to 1.
  double swing = 1;
};

class Scene {
 public:
  Scene() = default;
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;
  virtual ~Scene() = default;

  // The doubles that it reads. With none there is no colour bar.
  virtual std::int64_t field_size() const = 0;

  // Into the first `width` pixels of each row. The field is on texture unit 0, and the colour map on 1.
  virtual void draw(const Sight& sight, Range range, int width) = 0;
};

// Makes the program current, with the field and the camera of shaders::common.
void use_for_field(const Program& program, const Camera& camera, Range range, int components);

// Throws InputError where a shader cannot read so many `things` from one buffer.
void require_texels(std::int64_t count, std::string_view things);

GLint gl_limit(GLenum name);

}  // namespace headrace::view
