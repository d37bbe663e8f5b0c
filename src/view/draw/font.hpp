// Smooth type at any size, from letters that are drawn with a round pen.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace headrace::view {

// A column of equal tiles, one for each ASCII code, with the ink of each pixel from the bottom row up.
struct Font {
  static constexpr int tiles = 128;

  // By the height of a capital.
  explicit Font(int capital_pixels);

  // What it has no letter for is a gap.
  static int tile_of(char letter) { return static_cast<std::uint8_t>(letter) < tiles ? letter : ' '; }
  int width_of(std::string_view text) const;

  int size;
  int tile_width;
  int tile_height;
  // From a tile's bottom.
  int baseline;
  std::array<int, tiles> advances{};
  std::vector<std::uint8_t> ink;
};

}  // namespace headrace::view
