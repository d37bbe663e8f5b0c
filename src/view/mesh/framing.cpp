#include "view/mesh/framing.hpp"

#include <cfloat>
#include <numbers>

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "io/numbers.hpp"

namespace headrace::view {
namespace {

using Triple = std::array<double, 3>;
using Covariance = std::array<Triple, 3>;

// Of half the longest side.
constexpr double usual_displacement = 0.16;

template <class A, class B>
double dot_of(const A& a, const B& b) {
  return static_cast<double>(a[0]) * b[0] + static_cast<double>(a[1]) * b[1] +
         static_cast<double>(a[2]) * b[2];
}

template <class Direction>
double moment_of(const Covariance& covariance, const Direction& a, const Direction& b) {
  return dot_of(a, Triple{dot_of(covariance[0], b), dot_of(covariance[1], b), dot_of(covariance[2], b)});
}

// The cells are sampled, since it only chooses a side.
Covariance covariance_of(const mesh::Mesh& mesh, const Framing& framing) {
  const std::int64_t step = 1 + mesh.cell_count() / 200'000;
  Covariance sums{};
  Triple total{};
  double count = 0;
  for (std::int64_t cell = 0; cell < mesh.cell_count(); cell += step) {
    for (std::int64_t k = mesh.offsets[cell]; k < mesh.offsets[cell + 1]; ++k, ++count) {
      Triple point{};
      for (int i = 0; i < 3; ++i)
        point.at(i) =
            (mesh.points[std::int64_t{3} * mesh.nodes[k] + i] - framing.middle.at(i)) / framing.half_side;
      for (int i = 0; i < 3; ++i) {
        total.at(i) += point.at(i);
        for (int j = 0; j < 3; ++j) sums.at(i).at(j) += point.at(i) * point.at(j);
      }
    }
  }
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j)
      sums.at(i).at(j) = (sums.at(i).at(j) - total.at(i) * total.at(j) / count) / count;
  }
  return sums;
}

// It points up, to the front or to the right, where an eye would be.
std::optional<std::array<float, 3>> normal_of(const Covariance& covariance) {
  Triple best{};
  for (int row = 0; row < 3; ++row) {
    const Triple& a = covariance.at(row);
    const Triple& b = covariance.at((row + 1) % 3);
    const Triple cross = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
    if (dot_of(cross, cross) > dot_of(best, best)) best = cross;
  }
  const double length = std::copysign(std::sqrt(dot_of(best, best)), dot_of(best, Triple{1e-6, -1e-3, 1}));
  if (length == 0 || moment_of(covariance, best, best) > 1e-12 * length * length) return std::nullopt;
  const auto part = [&](double value) { return static_cast<float>(value / length); };
  return std::array{part(best[0]), part(best[1]), part(best[2])};
}

Camera facing(const std::array<float, 3>& normal) {
  constexpr double degrees = 180 / std::numbers::pi;
  const double level = std::hypot(normal[0], normal[1]);
  return {level < 1e-4 ? 0 : degrees * std::atan2(normal[0], -normal[1]),
          degrees * std::atan2(normal[2], level)};
}

// Of the usual oblique views, the one in which the nodes spread over the most area.
Camera most_telling(const Covariance& covariance) {
  Camera best;
  double most = 0;
  for (const double elevation : {25, 50}) {
    for (const double azimuth : {30, 60, -30, -60}) {
      const Camera camera = {azimuth, elevation};
      const auto [right, up, eye] = camera.axes();
      const double area = moment_of(covariance, right, right) * moment_of(covariance, up, up) -
                          std::pow(moment_of(covariance, right, up), 2);
      if (area <= 1.4 * most) continue;
      most = area;
      best = camera;
    }
  }
  return best;
}

void require_warp(const mesh::Placement& field, bool is_flat) {
  if (field.components == 0 || field.is_of_cells) throw InputError("a warp needs a field at the nodes");
  if (field.components > 3 && field.components != 6)
    throw InputError(
        fmt::format("a warp needs a displacement, and the field has {} components", field.components));
  if (field.components == 1 && !is_flat)
    throw InputError("a field of one component can warp only a flat mesh, as its height");
}

}  // namespace

Framing::Framing(const mesh::Mesh& mesh, const mesh::Placement& field, const Look& asked) : look(asked) {
  Triple low = {DBL_MAX, DBL_MAX, DBL_MAX};
  Triple high = {-DBL_MAX, -DBL_MAX, -DBL_MAX};
  for (const std::int64_t node : mesh.nodes) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], mesh.points[3 * node + axis]);
      high[axis] = std::max(high[axis], mesh.points[3 * node + axis]);
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    middle.at(axis) = low.at(axis) / 2 + high.at(axis) / 2;
    half_side = std::max(half_side, high.at(axis) / 2 - low.at(axis) / 2);
  }
  if (!std::isnormal(half_side)) throw InputError("the mesh's cells have no size");
  for (int axis = 0; axis < 3; ++axis)
    extent.at(axis) = static_cast<float>((high.at(axis) / 2 - low.at(axis) / 2) / half_side);

  const Covariance covariance = covariance_of(mesh, *this);
  normal = normal_of(covariance);
  if (look.is_warped) require_warp(field, normal.has_value());
  const bool stays_flat = !look.is_warped || field.components == 2;
  const Camera suited = normal && stays_flat ? facing(*normal) : most_telling(covariance);
  first_sight = {.width = look.width,
                 .height = look.height,
                 .camera = {std::remainder(look.azimuth.value_or(suited.azimuth), 360),
                            look.elevation.value_or(suited.elevation)},
                 .clip_axis = look.clip_axis,
                 .has_edges = look.has_edges};
  if (!look.clip_axis) return;
  const int axis = *look.clip_axis;
  const double at = look.clip_at.value_or(middle.at(axis));
  if (std::isnan(at) || at < low.at(axis) || at > high.at(axis) || extent.at(axis) == 0) {
    throw InputError(fmt::format("the plane {0} = {1} does not cut the mesh, whose {0} runs from {2} to {3}",
                                 "xyz"[axis], at, low.at(axis), high.at(axis)));
  }
  first_sight.cut.at(axis) =
      static_cast<float>(0.5 + (at - middle.at(axis)) / half_side / extent.at(axis) / 2);
}

HostArray<float> Framing::points_of(const mesh::Mesh& mesh) const {
  HostArray<float> points(mesh.points.size());
  for (std::size_t i = 0; i < points.size(); ++i)
    points[i] = static_cast<float>(std::clamp((mesh.points[i] - middle[i % 3]) / half_side, -2.0, 2.0));
  return points;
}

double Framing::warp_scale(Range range) const {
  if (!look.is_warped) return 0;
  if (look.warp_scale) return *look.warp_scale;
  const double exact = usual_displacement * half_side / std::max(-range.low, range.high);
  // With two digits, so that the user can repeat it.
  return std::isnormal(exact) ? io::parse_real(fmt::format("{:.1e}", exact)).value_or(1) : 1;
}

}  // namespace headrace::view
