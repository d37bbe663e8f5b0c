#include <cmath>
#include <set>

#include <gmock/gmock.h>

#include "headrace/device_vector.hpp"
#include "view/draw/colours.hpp"
#include "view/draw/grid_scene.hpp"
#include "view/draw/renderer.hpp"
#include "view/with_gl.hpp"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using view::Colour;
using view::Geometry;

constexpr int width = 400;
constexpr int height = 240;
constexpr Colour white = {255, 255, 255};

struct Picture {
  std::vector<std::uint8_t> pixels;

  Colour at(int x, int y) const {
    const std::size_t first = 3 * static_cast<std::size_t>(y * width + x);
    return {pixels.at(first), pixels.at(first + 1), pixels.at(first + 2)};
  }

  // Of the colour map's nearest colour, from 0 to 1. It fails where none is near.
  double level(int x, int y, double brightness = 1) const {
    const auto map = view::colour_map();
    const auto distance = [&, seen = at(x, y)](Colour colour) {
      return std::hypot(colour[0] * brightness - seen[0], colour[1] * brightness - seen[1],
                        colour[2] * brightness - seen[2]);
    };
    const auto* nearest = std::ranges::min_element(map, {}, distance);
    EXPECT_LT(distance(*nearest), 3) << "at " << x << ", " << y;
    return static_cast<double>(nearest - map.begin()) / 255;
  }
};

const int middle_x = (width - view::Legend::width_for(height)) / 2;
constexpr int middle_y = height / 2;
constexpr view::Sight from_above = {width, height, {.azimuth = 0, .elevation = 90}};
constexpr view::Sight from_the_front = {width, height, {.azimuth = 0, .elevation = 0}};

class Drawing : public WithGl {
 protected:
  // Every path must give the same pixels.
  Picture draw(const Geometry& geometry, const std::vector<double>& field, const view::Sight& sight) const {
    Picture first;
    for (const SharingPath path : paths()) {
      SharedBuffer buffer(context(), sizeof(double) * field.size(), path);
      SharedBuffer::Mapping mapping = buffer.map();
      DeviceVector(context(), field).copy_to(mapping.as<double>());
      const view::Range range = view::range_of(context(), mapping.as<double>(), geometry.components);
      mapping.release();
      view::Renderer renderer(std::make_unique<view::GridScene>(geometry), buffer.name());
      renderer.draw(sight, range, "t = 1");
      if (first.pixels.empty()) first.pixels = renderer.pixels();
      EXPECT_TRUE(renderer.pixels() == first.pixels);
    }
    return first;
  }
};
RUN_ON_EACH_DEVICE(Drawing);

// Of 9 x 7 x 5 nodes.
std::vector<double> linear_field(double first, std::array<double, 3> rises) {
  std::vector<double> field;
  for (int z = 0; z < 5; ++z) {
    for (int y = 0; y < 7; ++y) {
      for (int x = 0; x < 9; ++x)
        field.push_back(first + rises[0] * x / 8 + rises[1] * y / 6 + rises[2] * z / 4);
    }
  }
  return field;
}

TEST_P(Drawing, SlicesShowAKnownFieldAtAnyScale) {
  const Geometry grid = Geometry::of_grid({9, 7, 5}, 1);
  for (const auto& [first, unit] : {std::pair(0.0, 1.0), {-3e-200, 1e-200}, {1e300, 1e300}, {300.0, 1e-9}}) {
    const std::vector<double> field = linear_field(first, {0.5 * unit, 0.3 * unit, 0.2 * unit});
    // Only the slice that faces the eye shows, and it runs through the middle.
    const Picture top = draw(grid, field, from_above);
    const Picture front = draw(grid, field, from_the_front);
    int half_width = 0;
    while (top.at(middle_x + half_width + 1, middle_y + 20) != white) ++half_width;
    ASSERT_GT(half_width, 50);
    for (const double x : {-0.8, -0.3, 0.6}) {
      for (const double up : {-0.4, 0.3}) {
        const int column = middle_x + static_cast<int>(x * half_width);
        const int row = middle_y - static_cast<int>(up * half_width);
        EXPECT_NEAR(top.level(column, row), 0.5 + 0.25 * x + 0.15 * up * 8 / 6, 0.015) << unit;
        EXPECT_NEAR(front.level(column, row), 0.5 + 0.25 * x + 0.1 * up * 8 / 4, 0.015) << unit;
      }
    }
  }
}

TEST_P(Drawing, SlicesMoveAndShowAVectorsLength) {
  std::vector<double> field;
  for (const double length : linear_field(1, {0, 0, 4}))
    field.insert(field.end(), {0.6 * length, 0, -0.8 * length});
  view::Sight sight = from_above;
  for (const float z : {0.1F, 0.8F}) {
    sight.cut[2] = z;
    EXPECT_NEAR(draw(Geometry::of_grid({9, 7, 5}, 3), field, sight).level(middle_x + 25, middle_y + 25), z,
                0.01);
  }
}

TEST_P(Drawing, ASurfaceRisesWithItsValueAndIsLit) {
  constexpr int side = 700;
  // Low on the left, and high on the right.
  std::vector<double> field(std::size_t{side} * side);
  for (std::size_t i = 0; i < field.size(); ++i)
    field[i] = std::clamp((static_cast<double>(i % side) - 300) / 100, 0.0, 1.0);
  const Geometry grid = Geometry::of_grid({side, side, 1}, 1);
  const Picture top = draw(grid, field, from_above);
  const double level_ground = 0.55 + 0.45 * 0.7 / std::hypot(0.4, 0.6, 0.7);
  EXPECT_NEAR(top.level(middle_x - 40, middle_y, level_ground), 0, 0.01);
  EXPECT_NEAR(top.level(middle_x + 40, middle_y, level_ground), 1, 0.01);
  const Picture front = draw(grid, field, from_the_front);
  const auto is_coloured = [&](int x, int first_y, int last_y) {
    for (int y = first_y; y < last_y; ++y) {
      if (const Colour colour = front.at(x, y); std::abs(colour[0] - colour[2]) > 20) return true;
    }
    return false;
  };
  EXPECT_TRUE(is_coloured(middle_x - 40, middle_y, height) && !is_coloured(middle_x - 40, 0, middle_y));
  EXPECT_TRUE(is_coloured(middle_x + 40, 0, middle_y) && !is_coloured(middle_x + 40, middle_y, height));
}

TEST_P(Drawing, PointsStandAtTheirCoordinates) {
  // Far from the origin, where single precision would merge them.
  const HostDense points = {3, 3, {1e9, 1e9 + 1, 1e9 + 2, 5, 6, 7, 0, 0.25, 0.5}};
  view::Sight sight = from_above;
  sight.cut = {1, 1, 1};
  const Picture picture = draw(Geometry::of_points(points, 1), {10, 13, 20}, sight);
  EXPECT_NEAR(picture.level(middle_x, middle_y), 0.3, 0.01);
  // Beside the diagonal, along which an edge of the box runs.
  const auto shows = [&](Colour colour, int step) {
    for (int i = 20; i < 115; ++i) {
      if (picture.at(middle_x + step * i + 2, middle_y - step * i) == colour) return true;
    }
    return false;
  };
  EXPECT_TRUE(shows(view::colour_map().back(), 1));
  EXPECT_TRUE(shows(view::colour_map().front(), -1));
}

TEST_P(Drawing, AnEvenFieldTakesTheMiddleOfABarThatRisesUpwards) {
  const Picture picture = draw(Geometry::of_grid({9, 7, 5}, 1), linear_field(0, {}), from_above);
  EXPECT_NEAR(picture.level(middle_x + 20, middle_y + 20), 0.5, 0.01);
  for (const double level : {0.05, 0.5, 0.9})
    EXPECT_NEAR(picture.level(width - 14, static_cast<int>(height * (0.875 - 0.75 * level))), level, 0.01);
  // Its one label, a 0, is a ring with soft edges.
  std::set<int> greys;
  for (int y = middle_y - 5; y < middle_y + 5; ++y) {
    for (int x = width - 34; x < width - 24; ++x) greys.insert(picture.at(x, y)[0]);
  }
  EXPECT_LT(*greys.begin(), 60);
  EXPECT_GT(greys.size(), 6);
}

TEST(ColourBar, HasRoundLabelsAtTheirLevels) {
  const auto labels = [](view::Range range) {
    std::vector<std::string> all;
    for (const auto& [level, label] : view::bar_ticks(range)) {
      EXPECT_NEAR(level, (std::stod(label) / 2 - range.low / 2) / (range.high / 2 - range.low / 2), 1e-6);
      all.push_back(label);
    }
    return all;
  };
  EXPECT_THAT(labels({-1, 1}), ElementsAre("-1", "-0.5", "0", "0.5", "1"));
  EXPECT_THAT(labels({300, 300.004}), ElementsAre("300", "300.001", "300.002", "300.003", "300.004"));
  EXPECT_THAT(labels({12, 18420}), ElementsAre("5000", "10000", "15000"));
  EXPECT_THAT(labels({-0.013, 0.0937}), ElementsAre("0", "0.02", "0.04", "0.06", "0.08"));
  EXPECT_THAT(labels({0, 7.1e-7}),
              ElementsAre("0", "1e-07", "2e-07", "3e-07", "4e-07", "5e-07", "6e-07", "7e-07"));
  EXPECT_THAT(labels({-1e308, 1e308}), ElementsAre("-1e+308", "-5e+307", "0", "5e+307", "1e+308"));
}

TEST(Font, HasInkForEveryLetterAndDigitWithinItsTile) {
  const view::Font font(14);
  for (char letter = '0'; letter <= 'z'; ++letter) {
    const auto tile =
        std::span(font.ink).subspan(std::size_t{1} * letter * font.tile_width * font.tile_height,
                                    std::size_t{1} * font.tile_width * font.tile_height);
    if (std::isalnum(letter) == 0) continue;
    EXPECT_GT(std::ranges::max(tile), 200) << letter;
    EXPECT_EQ(std::ranges::max(tile.last(font.tile_width)), 0) << letter;
    EXPECT_LE(font.width_of({&letter, 1}), font.tile_width) << letter;
  }
}

// By CIE's L*, which the map was not made with.
TEST(ColourMap, GetsLighterInEvenSteps) {
  const auto lightness = [](Colour colour) {
    const auto linear = [](double part) { return std::pow((part / 255 + 0.055) / 1.055, 2.4); };
    return 116 * std::cbrt(0.2126 * linear(colour[0]) + 0.7152 * linear(colour[1]) +
                           0.0722 * linear(colour[2])) -
           16;
  };
  const auto map = view::colour_map();
  const double mean_step = (lightness(map.back()) - lightness(map.front())) / 15;
  EXPECT_GT(mean_step, 4.5);
  for (std::size_t i = 17; i < map.size(); i += 17)
    EXPECT_NEAR(lightness(map[i]) - lightness(map[i - 17]), mean_step, 0.3 * mean_step) << i;
}

}  // namespace
}  // namespace headrace::testing
