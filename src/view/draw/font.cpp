#include "view/draw/font.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <sstream>

namespace headrace::view {
namespace {

using PenPoint = std::complex<double>;
using PenStroke = std::vector<PenPoint>;

// Of the units below. Small letters are 10 high.
constexpr double capital_height = 14;

// A letter, and its strokes with `;` between them. A stroke goes through points "x y", and along arcs
// "@ x y half-width half-height from to", in degrees.
constexpr std::array letter_strokes = {"0 @ 4 9.6 4 4.4 0 180 @ 4 4.4 4 4.4 180 360 8 9.6",
                                       "1 1 11.5 4.3 14 4.3 0 ; 1 0 7.6 0",
                                       "2 @ 4 10.3 3.7 3.7 160 -40 0.2 0 8 0",
                                       "3 @ 3.8 10.7 3.6 3.3 155 -90 @ 3.8 3.7 4.1 3.7 90 -155",
                                       "4 6.2 0 6.2 14 0 4 8.4 4",
                                       "5 7.3 14 1.2 14 0.8 7.8 @ 3.7 4.4 4.2 4.4 125 -145",
                                       "6 @ 5 7.5 5 6.5 65 180 @ 4 4.2 4 4.2 180 540",
                                       "7 0 14 8 14 2.8 0",
                                       "8 @ 4 10.8 3.5 3.2 -90 270 @ 4 3.8 4 3.8 90 450",
                                       "9 @ 3 6.5 5 6.5 245 360 @ 4 9.8 4 4.2 0 360",
                                       ". @ 0.6 0.4 0.4 0.4 0 360",
                                       ", 1.2 0.8 0 -2.4",
                                       ": @ 0.6 0.4 0.4 0.4 0 360 ; @ 0.6 8.6 0.4 0.4 0 360",
                                       "- 0 6 5.5 6",
                                       "+ 0 6 8 6 ; 4 2 4 10",
                                       "= 0 4 8 4 ; 0 8.4 8 8.4",
                                       "_ 0 -2 8 -2",
                                       "/ 0 -1 5 14",
                                       "( @ 5 6 5 10 120 240",
                                       ") @ -2.5 6 5 10 60 -60",
                                       "a @ 3.7 5 3.7 5 0 360 ; 7.4 10 7.4 0",
                                       "b 0 14.5 0 0 ; @ 3.7 5 3.7 5 0 360",
                                       "c @ 4 5 4 5 45 315",
                                       "d @ 3.7 5 3.7 5 0 360 ; 7.4 14.5 7.4 0",
                                       "e 0 5.2 @ 3.9 5 3.9 5 3 315",
                                       "f @ 4.6 11.8 2.6 2.7 75 180 2 0 ; 0 10 5 10",
                                       "g @ 3.7 5.2 3.7 4.8 0 360 ; 7.4 10 @ 3.8 -0.6 3.6 3.4 0 -145",
                                       "h 0 14.5 0 0 ; @ 3.6 6.4 3.6 3.6 180 0 7.2 0",
                                       "i 0.3 0 0.3 10 ; @ 0.3 14 0.3 0.3 0 360",
                                       "j 2 10 @ 0 -1.6 2 2.4 0 -90 ; @ 2 14 0.3 0.3 0 360",
                                       "k 0 14.5 0 0 ; 6.2 10 0 4 ; 2.2 6 6.8 0",
                                       "l 0.3 14.5 0.3 0",
                                       "m 0 10 0 0 ; @ 3 6.8 3 3.2 180 0 6 0 ; @ 9 6.8 3 3.2 180 0 12 0",
                                       "n 0 10 0 0 ; @ 3.6 6.4 3.6 3.6 180 0 7.2 0",
                                       "o @ 4 5 4 5 0 360",
                                       "p 0 10 0 -4 ; @ 3.7 5 3.7 5 0 360",
                                       "q @ 3.7 5 3.7 5 0 360 ; 7.4 10 7.4 -4",
                                       "r 0 10 0 0 ; @ 3.8 6 3.8 4 180 78",
                                       "s @ 3.4 7.6 3.1 2.4 30 255 @ 3.3 2.5 3.4 2.5 80 -150",
                                       "t 1.8 13 @ 4 2.2 2.2 2.2 180 290 ; 0 10 5 10",
                                       "u 0 10 @ 3.6 3.6 3.6 3.6 180 360 ; 7.2 10 7.2 0",
                                       "v 0 10 3.8 0 7.6 10",
                                       "w 0 10 2.8 0 5.8 9.6 8.8 0 11.6 10",
                                       "x 0 10 7.2 0 ; 7.2 10 0 0",
                                       "y 0 10 3.9 0 ; 7.6 10 2.6 -3.6 0.8 -4",
                                       "z 0.2 10 7 10 0 0 7.2 0",
                                       "A 0 0 5.2 14 10.4 0 ; 1.7 4.4 8.7 4.4",
                                       "B 0 7.4 @ 4.6 10.7 3.4 3.3 -90 90 0 14 0 0 @ 4.8 3.7 3.8 3.7 -90 90",
                                       "C @ 6 7 6 7 48 312",
                                       "D 0 0 0 14 @ 3.8 7 6 7 90 -90 0 0",
                                       "E 8 14 0 14 0 0 8 0 ; 0 7.3 7.2 7.3",
                                       "F 8 14 0 14 0 0 ; 0 7.3 7 7.3",
                                       "G @ 6 7 6 7 48 320 10.6 6.4 6.4 6.4",
                                       "H 0 0 0 14 ; 9.4 0 9.4 14 ; 0 7.3 9.4 7.3",
                                       "I 0 0 4 0 ; 2 0 2 14 ; 0 14 4 14",
                                       "J 6 14 @ 3 3.3 3 3.3 0 -170",
                                       "K 0 0 0 14 ; 8.6 14 0 5.4 ; 2.8 8.2 9.2 0",
                                       "L 0 14 0 0 7.6 0",
                                       "M 0 0 0 14 6 2 12 14 12 0",
                                       "N 0 0 0 14 9.4 0 9.4 14",
                                       "O @ 5.8 7 5.8 7 0 360",
                                       "P 0 0 0 14 @ 4.4 10 4 4 90 -90 0 6",
                                       "Q @ 5.8 7 5.8 7 0 360 ; 7 3.4 11.4 -1.4",
                                       "R 0 0 0 14 @ 4.4 10.2 3.9 3.8 90 -90 0 6.4 ; 4.4 6.4 9 0",
                                       "S @ 4.4 10.6 4 3.4 30 255 @ 4.3 3.5 4.4 3.5 80 -155",
                                       "T 0 14 10 14 ; 5 14 5 0",
                                       "U 0 14 @ 4.7 4.6 4.7 4.6 180 360 9.4 14",
                                       "V 0 14 5.2 0 10.4 14",
                                       "W 0 14 3.5 0 7.3 13.4 11.1 0 14.6 14",
                                       "X 0 14 9.4 0 ; 9.4 14 0 0",
                                       "Y 0 14 4.8 6.4 9.6 14 ; 4.8 6.4 4.8 0",
                                       "Z 0.2 14 9 14 0 0 9.2 0"};

std::vector<PenStroke> strokes_in(const char* description) {
  std::vector<PenStroke> strokes(1);
  std::istringstream words(description);
  words.imbue(std::locale::classic());
  const auto number = [&] {
    double value = 0;
    words >> value;
    return value;
  };
  while (words.good()) {
    const int next = (words >> std::ws).peek();
    if (next == ';' || next == '@') words.get();
    if (next == ';') {
      strokes.emplace_back();
      continue;
    }
    const PenPoint point = {number(), number()};
    if (next != '@') {
      strokes.back().push_back(point);
      continue;
    }
    const auto [across, up, from, to] = std::array{number(), number(), number(), number()};
    constexpr int steps = 24;
    for (int step = 0; step <= steps; ++step) {
      const double angle = std::lerp(from, to, static_cast<double>(step) / steps) * std::numbers::pi / 180;
      strokes.back().push_back(point + PenPoint(across * std::cos(angle), up * std::sin(angle)));
    }
  }
  return strokes;
}

// Into a tile.
void pen_line(std::uint8_t* ink, int width, int height, PenPoint from, PenPoint to, double radius) {
  const auto span = [&](double a, double b, int size) {
    return std::pair(std::max(0, static_cast<int>(std::min(a, b) - radius - 1)),
                     std::min(size, static_cast<int>(std::max(a, b) + radius + 2)));
  };
  const auto [left, right] = span(from.real(), to.real(), width);
  const auto [bottom, top] = span(from.imag(), to.imag(), height);
  const PenPoint way = to - from;
  for (int y = bottom; y < top; ++y) {
    for (int x = left; x < right; ++x) {
      const PenPoint pixel = PenPoint(x + 0.5, y + 0.5) - from;
      const double along = std::clamp((pixel * std::conj(way)).real() / (std::norm(way) + 1e-12), 0.0, 1.0);
      const double covered = std::clamp(radius + 0.5 - std::abs(pixel - along * way), 0.0, 1.0);
      ink[y * width + x] = std::max(ink[y * width + x], static_cast<std::uint8_t>(255 * covered));
    }
  }
}

}  // namespace

Font::Font(int capital_pixels)
    : size(capital_pixels),
      tile_width(size * 5 / 4 + 3),
      tile_height(size * 3 / 2 + 4),
      baseline(size / 3 + 1),
      ink(static_cast<std::size_t>(tile_width) * tile_height * tiles) {
  const double radius = std::max(0.55, 0.058 * size);
  const double unit = (size - 2 * radius) / capital_height;
  const PenPoint origin(1 + radius, baseline + radius);
  advances.fill(size * 2 / 5);
  for (const char* description : letter_strokes) {
    const int tile = tile_of(description[0]);
    double right = description[0] >= '0' && description[0] <= '9' ? 8.4 : 0;
    for (const PenStroke& stroke : strokes_in(description + 1)) {
      for (std::size_t i = 1; i < stroke.size(); ++i) {
        pen_line(&ink[static_cast<std::size_t>(tile) * tile_width * tile_height], tile_width, tile_height,
                 origin + unit * stroke[i - 1], origin + unit * stroke[i], radius);
        right = std::max({right, stroke[i - 1].real(), stroke[i].real()});
      }
    }
    advances.at(tile) = static_cast<int>(std::lround(unit * (right + 2.4) + 2 * radius));
  }
}

int Font::width_of(std::string_view text) const {
  int width = 0;
  for (const char letter : text) width += advances.at(tile_of(letter));
  return width;
}

}  // namespace headrace::view
