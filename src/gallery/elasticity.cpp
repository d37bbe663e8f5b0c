// Linear elasticity on a cube or a beam of trilinear bricks. The nodes of the face z = 0 are clamped and left
// out; the others are numbered with x fastest, three unknowns each. A row sums over the bricks around its
// node, and both triangles do so in the same order, so the matrix is symmetric to the last bit.
#include <algorithm>
#include <array>

#include "gallery/build_rows.hpp"
#include "gallery/noise.hpp"
#include "gallery/problems.hpp"

namespace headrace::gallery {
namespace {

constexpr double poisson_ratio = 0.3;
constexpr double lame_lambda = poisson_ratio / ((1 + poisson_ratio) * (1 - 2 * poisson_ratio));
constexpr double lame_mu = 1 / (2 * (1 + poisson_ratio));

// Over the unit brick, the integral of (corner a's shape function derived along i) times (corner b's along
// j). It is a product of one integral for each axis. A corner's bits are its coordinates.
constexpr double gradient_product(int a, int i, int b, int j) {
  double product = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const double slope_a = (a >> axis & 1) != 0 ? 1 : -1;
    const double slope_b = (b >> axis & 1) != 0 ? 1 : -1;
    if (axis == i && axis == j) {
      product *= slope_a * slope_b;
    } else if (axis == i || axis == j) {
      product *= (axis == i ? slope_a : slope_b) / 2;
    } else {
      product *= slope_a == slope_b ? 1.0 / 3 : 1.0 / 6;
    }
  }
  return product;
}

// Of a brick with a Young's modulus of 1, by 3 * corner + axis.
constexpr auto brick_stiffness = [] {
  std::array<std::array<double, 24>, 24> stiffness{};
  for (int row = 0; row < 24; ++row) {
    for (int column = 0; column <= row; ++column) {
      const int a = row / 3, i = row % 3, b = column / 3, j = column % 3;
      double value = lame_lambda * gradient_product(a, i, b, j) + lame_mu * gradient_product(a, j, b, i);
      for (int axis = 0; axis < 3 && i == j; ++axis) value += lame_mu * gradient_product(a, axis, b, axis);
      stiffness[row][column] = stiffness[column][row] = value;
    }
  }
  return stiffness;
}();

// No two bricks are alike, so no entry of a node's 3 x 3 blocks cancels to zero.
double youngs_modulus(const Point& brick) { return 0.5 + 1.5 * uniform_noise(brick); }

// The points from `low` to `high`, both included.
struct Box {
  Point low;
  Point high;

  std::int64_t size() const {
    return (high[0] - low[0] + 1) * (high[1] - low[1] + 1) * (high[2] - low[2] + 1);
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (auto z = low[2]; z <= high[2]; ++z) {
      for (auto y = low[1]; y <= high[1]; ++y) {
        for (auto x = low[0]; x <= high[0]; ++x) visit(Point{x, y, z});
      }
    }
  }

  // The part that is at most one step from `centre`.
  Box near(const Point& centre) const {
    Box part{};
    for (int axis = 0; axis < 3; ++axis) {
      part.low[axis] = std::max(low[axis], centre[axis] - 1);
      part.high[axis] = std::min(high[axis], centre[axis] + 1);
    }
    return part;
  }
};

// From 0 to 26, for a point at most one step from `centre`.
int neighbour_slot(const Point& centre, const Point& point) {
  return 13 + (point[0] - centre[0]) + 3 * (point[1] - centre[1]) + 9 * (point[2] - centre[2]);
}

// The row of one unknown of `node`, by neighbour slot and axis.
std::array<std::array<double, 3>, 27> sum_bricks(const Point& node, int axis, std::int64_t side,
                                                 std::int64_t length) {
  Box bricks = Box{{0, 0, 0}, {side - 1, side - 1, length - 1}}.near(node);
  for (int i = 0; i < 3; ++i) bricks.high[i] = std::min(bricks.high[i], node[i]);

  std::array<std::array<double, 3>, 27> sums{};
  bricks.for_each([&](const Point& brick) {
    const double modulus = youngs_modulus(brick);
    const auto own_corner = (node[0] - brick[0]) + 2 * (node[1] - brick[1]) + 4 * (node[2] - brick[2]);
    const auto& stiffness = brick_stiffness[3 * own_corner + axis];
    for (int corner = 0; corner < 8; ++corner) {
      const Point other = {brick[0] + (corner & 1), brick[1] + (corner >> 1 & 1), brick[2] + (corner >> 2)};
      auto& sum = sums[neighbour_slot(node, other)];
      for (int j = 0; j < 3; ++j) sum[j] += modulus * stiffness[3 * corner + j];
    }
  });
  return sums;
}

HostCsr build_solid(std::int64_t side, std::int64_t length, RowRange range, int threads) {
  const std::int64_t width = side + 1;
  const Box free_nodes{{0, 0, 1}, {side, side, length}};
  const auto node_of = [&](std::int64_t row) {
    return Point{row / 3 % width, row / 3 / width % width, row / 3 / width / width + 1};
  };
  const auto row_length = [&](std::int64_t row) { return 3 * free_nodes.near(node_of(row)).size(); };
  const auto make_row = [&](std::int64_t row, const auto& emit) {
    const Point node = node_of(row);
    const auto sums = sum_bricks(node, static_cast<int>(row % 3), side, length);
    free_nodes.near(node).for_each([&](const Point& other) {
      const std::int64_t first_column = 3 * (other[0] + width * (other[1] + width * (other[2] - 1)));
      for (int j = 0; j < 3; ++j) emit(first_column + j, sums[neighbour_slot(node, other)][j]);
    });
  };
  return build_rows(range, 3 * free_nodes.size(), threads, row_length, make_row);
}

// A node's neighbours are the product of those along each axis, so their sums are products too.
std::int64_t entries_before(std::int64_t side, std::int64_t length, std::int64_t row) {
  std::int64_t node = row / 3;
  std::int64_t before = 3 * (row % 3);
  std::int64_t layer_entries = 9;
  for (const std::int64_t width : {side + 1, side + 1, length}) {
    const auto neighbours_before = [&](std::int64_t place) {
      return 3 * place - (place > 0) - (place == width);
    };
    const std::int64_t place = node % width;
    before = neighbours_before(place) * layer_entries +
             (neighbours_before(place + 1) - neighbours_before(place)) * before;
    layer_entries *= neighbours_before(width);
    node /= width;
  }
  return node > 0 ? layer_entries : before;
}

}  // namespace

std::int64_t solid_entries_before(std::int64_t side, std::int64_t row) {
  return entries_before(side, side, row);
}

std::int64_t beam_entries_before(std::int64_t side, std::int64_t row) {
  return entries_before(side, beam_slenderness * side, row);
}

HostCsr elasticity3d(std::int64_t side, RowRange range, int threads) {
  return build_solid(side, side, range, threads);
}

HostCsr beam3d(std::int64_t side, RowRange range, int threads) {
  return build_solid(side, beam_slenderness * side, range, threads);
}

}  // namespace headrace::gallery
