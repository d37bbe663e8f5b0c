// A field on a grid, as a surface or as slices, or at points.
#pragma once

#include "view/draw/geometry.hpp"
#include "view/draw/scene.hpp"

namespace headrace::view {

class GridScene final : public Scene {
 public:
  explicit GridScene(Geometry geometry);

  std::int64_t field_size() const override;
  void draw(const Sight& sight, Range range, int width) override;

 private:
  // Returns the pixels of a length of 1 in the middle of the scene.
  float use(const Program& program, const Sight& sight, Range range, int width) const;

  Geometry geometry_;
  Program field_program_;
  Program box_program_;
  GlBuffer points_;
  GlObject<GlKind::vertex_array> vertices_;
};

}  // namespace headrace::view
