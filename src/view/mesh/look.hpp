// What a user may ask of a picture.
#pragma once

#include <optional>
#include <string_view>

namespace headrace::view {

struct Look {
  // Takes such as "x" or "z=0.25". Throws InputError.
  void set_clip(std::string_view text);
  // Takes a number or "auto". Throws InputError.
  void set_warp(std::string_view text);

  int width = 1280;
  int height = 720;
  // Without them, those that suit the shape.
  std::optional<double> azimuth;
  std::optional<double> elevation;
  std::optional<int> clip_axis;
  // In the mesh's coordinates. Without it, the middle.
  std::optional<double> clip_at;
  bool has_edges = false;
  bool is_warped = false;
  // Without it, one that makes the largest displacement plain to see.
  std::optional<double> warp_scale;
};

}  // namespace headrace::view
