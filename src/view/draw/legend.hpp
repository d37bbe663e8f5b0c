// The colour bar with its numbers, and a caption.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "view/draw/font.hpp"
#include "view/draw/program.hpp"
#include "view/field.hpp"

namespace headrace::view {

struct BarTick {
  // From 0 at the bottom to 1.
  double level;
  std::string label;
};

// At the multiples of 1, 2 or 5 times a power of ten. An even field has one.
std::vector<BarTick> bar_ticks(Range range);

class Legend {
 public:
  Legend();

  // The pixels that it takes at the right.
  static int width_for(int height);

  // The colour map is on texture unit 1.
  void draw(int width, int height, Range range, std::string_view caption);

 private:
  enum class Paint { bar, mark, letter };

  void paint(Paint kind, int left, int bottom, int width, int height) const;
  void draw_text(const Font& font, std::string_view text, int left, int baseline) const;
  const Font& font_for(int height);

  Program program_;
  std::optional<Font> font_;
  GlTexture letters_;
};

}  // namespace headrace::view
