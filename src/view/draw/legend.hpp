// The colour bar with its numbers, and a caption.
#pragma once

#include <string>
#include <vector>

#include "view/draw/program.hpp"
#include "view/field.hpp"

namespace headrace::view {

// From the lowest to the highest in even steps, with the digits that tell them apart. One for an even field.
std::vector<std::string> bar_labels(Range range);

class Legend {
 public:
  Legend();

  // The pixels that it takes at the right.
  static int width_for(int height);

  // The colour map is on texture unit 1. A caption has digits and " .-+=et".
  void draw(int width, int height, Range range, std::string_view caption) const;

 private:
  void draw_text(std::string_view text, int left, int bottom, int dot) const;

  Program program_;
};

}  // namespace headrace::view
