// The problems with one unknown a cell, which is coupled to the cells across its faces. A problem is a rule
// for the weight of each face: the neighbour's entry is minus that weight, and the diagonal is their sum.
// Faces on the boundary count in the sum too, which holds the solution at zero there.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "gallery/build_rows.hpp"
#include "gallery/noise.hpp"
#include "gallery/problems.hpp"

namespace headrace::gallery {
namespace {

struct Face {
  std::int64_t cell;
  Point place;
  int axis;
  int direction;  // -1 or 1
  bool is_inner;
  std::int64_t neighbour;  // only across an inner face
};

// Cells are numbered with the first axis fastest. Their numbers fit 32 bits, which divide faster.
Point place_of(std::int64_t cell, std::int64_t side) {
  const auto number = static_cast<std::uint32_t>(cell);
  const auto width = static_cast<std::uint32_t>(side);
  return {number % width, number / width % width, number / width / width};
}

template <int Axes, class FaceWeight>
HostCsr build_stencil(std::int64_t side, RowRange range, int threads, const FaceWeight& face_weight) {
  const Point strides = {1, side, side * side};
  const auto row_length = [&](std::int64_t cell) {
    const Point place = place_of(cell, side);
    int length = 1;
    for (int axis = 0; axis < Axes; ++axis) length += (place[axis] > 0) + (place[axis] + 1 < side);
    return length;
  };
  const auto make_row = [&](std::int64_t cell, const auto& emit) {
    const Point place = place_of(cell, side);
    std::array<double, Axes> before{};
    std::array<double, Axes> after{};
    double diagonal = 0;
    for (int axis = 0; axis < Axes; ++axis) {
      before[axis] = face_weight(Face{cell, place, axis, -1, place[axis] > 0, cell - strides[axis]});
      after[axis] = face_weight(Face{cell, place, axis, 1, place[axis] + 1 < side, cell + strides[axis]});
      diagonal += before[axis] + after[axis];
    }
    for (int axis = Axes - 1; axis >= 0; --axis) {
      if (place[axis] > 0) emit(cell - strides[axis], -before[axis]);
    }
    emit(cell, diagonal);
    for (int axis = 0; axis < Axes; ++axis) {
      if (place[axis] + 1 < side) emit(cell + strides[axis], -after[axis]);
    }
  };
  return build_rows(range, strides[Axes - 1] * side, threads, row_length, make_row);
}

std::int64_t stencil_entries_before(int axes, std::int64_t side, std::int64_t cell) {
  std::int64_t entries = (1 + 2 * axes) * cell;
  // Along an axis, the first and the last `stride` cells of each period lack a neighbour.
  for (std::int64_t axis = 0, stride = 1; axis < axes; ++axis, stride *= side) {
    const std::int64_t period = stride * side, rest = cell % period;
    entries -= cell / period * 2 * stride + std::min(rest, stride) +
               std::max<std::int64_t>(rest + stride - period, 0);
  }
  return entries;
}

constexpr auto unit_weight = [](const Face& /*face*/) { return 1.0; };

}  // namespace

std::int64_t square_entries_before(std::int64_t side, std::int64_t row) {
  return stencil_entries_before(2, side, row);
}

std::int64_t cube_entries_before(std::int64_t side, std::int64_t row) {
  return stencil_entries_before(3, side, row);
}

HostCsr poisson2d(std::int64_t side, RowRange range, int threads) {
  return build_stencil<2>(side, range, threads, unit_weight);
}

HostCsr poisson3d(std::int64_t side, RowRange range, int threads) {
  return build_stencil<3>(side, range, threads, unit_weight);
}

HostCsr diffusion3d(std::int64_t side, RowRange range, int threads) {
  // Seven rows use each coefficient, so it is worked out once: for the range and a plane on either side.
  const std::int64_t first = std::max<std::int64_t>(range.begin - side * side, 0);
  const Blocks cells{.size = std::min(range.end + side * side, side * side * side) - first};
  HostArray<double> coefficients(cells.size);
  run_blocks(cells, threads, [&](std::int64_t begin, std::int64_t end) {
    for (auto i = begin; i < end; ++i) {
      coefficients[i] = std::exp(std::numbers::ln10 * smooth_noise(place_of(first + i, side)));
    }
  });

  return build_stencil<3>(side, range, threads, [&](const Face& face) {
    const double own = coefficients[face.cell - first];
    if (!face.is_inner) return 2 * own;  // the boundary is half a cell away
    const double other = coefficients[face.neighbour - first];
    return 2 * (own * other) / (own + other);  // the same bits from either side
  });
}

HostCsr convection3d(std::int64_t side, RowRange range, int threads) {
  // The flow turns about the third axis like a solid body. It is fastest, and has this cell Peclet number,
  // at the cube's edges.
  constexpr double peclet = 10;
  const double turn_rate = peclet * std::numbers::sqrt2 / static_cast<double>(side + 1);
  const double centre = static_cast<double>(side - 1) / 2;
  return build_stencil<3>(side, range, threads, [&](const Face& face) {
    const std::array<double, 3> velocity = {-turn_rate * (face.place[1] - centre),
                                            turn_rate * (face.place[0] - centre), 0};
    const double inflow = -face.direction * velocity[face.axis];
    return 1 + std::max(inflow, 0.0);
  });
}

}  // namespace headrace::gallery
