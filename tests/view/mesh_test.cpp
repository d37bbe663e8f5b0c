#include <cmath>

#include <gmock/gmock.h>

#include "mesh/files.hpp"
#include "mesh/mesh_files.hpp"
#include "view/draw/colours.hpp"
#include "view/mesh/snapshot.hpp"
#include "view/with_gl.hpp"

namespace headrace::testing {
namespace {

using mesh::Mesh;
using mesh::Placement;
using Place = std::array<double, 3>;

// Of the triangles, and of those of their sides that are marked as edges.
struct Measures {
  double area = 0;
  double edges = 0;
};

Measures measures_of(const Context& context, const Mesh& mesh, std::optional<view::Plane> plane) {
  const std::vector<float> points(mesh.points.begin(), mesh.points.end());
  const view::DeviceMesh on_device(context, mesh, points);
  Buffer<view::Facet> list;
  const auto room = [&](Count count) {
    return (list = Buffer<view::Facet>(*device_of(context), count)).data();
  };
  const Count triangles = plane ? on_device.list_cut(*plane, room) : on_device.list_surface(room);
  const std::vector<view::Facet> facets = list.to_host();
  Measures all;
  for (Count i = 0; i < triangles; ++i) {
    const view::Facet& facet = facets[plane ? 2 * i : i];
    std::array<Place, 3> corners{};
    for (int k = 0; k < 3; ++k) {
      const double* from = &mesh.points[Count{3} * facet.nodes[k]];
      const double* to = plane ? &mesh.points[Count{3} * facets[2 * i + 1].nodes[k]] : from;
      const double share =
          plane ? (plane->at - from[plane->axis]) / (to[plane->axis] - from[plane->axis]) : 0;
      for (int axis = 0; axis < 3; ++axis) corners.at(k).at(axis) = std::lerp(from[axis], to[axis], share);
    }
    Place sides{};
    for (int k = 0; k < 3; ++k) {
      const Place& a = corners.at((k + 1) % 3);
      const Place& b = corners.at((k + 2) % 3);
      sides.at(k) = std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
      all.edges += (facet.notes >> k & 1) * sides.at(k);
    }
    const auto [a, b, c] = sides;
    all.area += std::sqrt(std::max(0.0, (a + b + c) * (b + c - a) * (a + c - b) * (a + b - c))) / 4;
  }
  return all;
}

class MeshDrawing : public WithGl {
 protected:
  static constexpr int side = 400;

  // Every path must give the same pixels.
  std::vector<std::uint8_t> draw(const Mesh& mesh, const mesh::Array& field, view::Look look) const {
    look.width = look.height = side;
    const view::Framing framing(mesh, Placement::of_array(field), look);
    std::vector<std::uint8_t> first;
    for (const SharingPath path : paths()) {
      view::MeshPicture picture(context(), mesh, Placement::of_array(field), field.values, framing, path);
      picture.draw(framing.first_sight, "");
      if (first.empty()) first = picture.renderer().pixels();
      EXPECT_TRUE(picture.renderer().pixels() == first);
      EXPECT_EQ(picture.sharing().host_bytes == 0, path == SharingPath::shared);
    }
    return first;
  }

  // Of the colour map, so many pixels from the scene's middle. It is negative where none is near.
  static double level_at(const std::vector<std::uint8_t>& pixels, int right, int up) {
    const std::uint8_t* seen = &pixels.at(
        std::size_t{3} * ((side / 2 - up) * side + (side - view::Legend::width_for(side)) / 2 + right));
    const auto map = view::colour_map();
    const auto distance = [&](view::Colour colour) {
      return std::hypot(colour[0] - seen[0], colour[1] - seen[1], colour[2] - seen[2]);
    };
    const auto* nearest = std::ranges::min_element(map, {}, distance);
    return distance(*nearest) < 4 ? static_cast<double>(nearest - map.begin()) / 255 : -1;
  }
};
RUN_ON_EACH_DEVICE(MeshDrawing);

// A wrong order of nodes, or a wrong piece of a cell, folds triangles over each other.
TEST_P(MeshDrawing, EveryKindOfCellGivesTheBoxsSurfaceAndCuts) {
  for (const auto& file : std::filesystem::directory_iterator(mesh_files())) {
    SCOPED_TRACE(file.path());
    const Mesh mesh = mesh::read_mesh(file.path());
    const bool is_solid = mesh.kinds.back() >= mesh::CellKind::tetra;
    const Measures surface = measures_of(context(), mesh, {});
    EXPECT_NEAR(surface.area, is_solid ? 10 : 2, 1e-6);
    // Two by two by two cells.
    const bool is_grid = file.path().filename().string().starts_with("hex");
    EXPECT_TRUE(!is_grid || std::abs(surface.edges - 64) < 1e-6) << surface.edges;
    for (const int axis : {0, 1, 2}) {
      for (const view::Plane plane : {view::Plane{axis, 0.3F, 1}, {axis, 0.5F, -1}, {axis, 0.87F, 1}}) {
        const Measures cut = measures_of(context(), mesh, plane);
        EXPECT_NEAR(cut.area, !is_solid ? 0 : axis == 0 ? 1 : 2, 1e-6);
        EXPECT_TRUE(!is_grid || plane.at == 0.5F || std::abs(cut.edges - (axis == 0 ? 8 : 12)) < 1e-5)
            << cut.edges;
      }
    }
  }
}

TEST_P(MeshDrawing, PyramidsMeetOtherCells) {
  Mesh mesh;
  for (int corner = 0; corner < 8; ++corner)
    mesh.add_node({1.0 * ((corner + 1) / 2 % 2), 1.0 * (corner / 2 % 2), corner < 4 ? 0.0 : 1.0});
  mesh.add_node({0.5, 0.5, 1.5});
  mesh.add_cell(mesh::CellKind::hexahedron, std::array<std::int64_t, 8>{0, 1, 2, 3, 4, 5, 6, 7});
  mesh.add_cell(mesh::CellKind::pyramid, std::array<std::int64_t, 5>{4, 5, 6, 7, 8});
  // A sheet that is no solid's face.
  mesh.add_polygon(std::array<std::int64_t, 3>{0, 2, 5});
  EXPECT_NEAR(measures_of(context(), mesh, {}).area, 5 + std::sqrt(2) + std::sqrt(3) / 2, 1e-9);
  EXPECT_NEAR(measures_of(context(), mesh, view::Plane{2, 1.25F, 1}).area, 0.25, 1e-6);
}

TEST_P(MeshDrawing, ShowsTheFieldOnTheSurfaceAndOnTheCut) {
  const Mesh mesh = mesh::read_mesh(mesh_files() / "tetra10-zlib.vtu");
  view::Look look = {.azimuth = 0, .elevation = 90};
  EXPECT_NEAR(level_at(draw(mesh, mesh.arrays[0], look), 0, 0), 106.0 / 112, 0.01);
  look.set_clip("Z = 0.25");
  const std::vector<std::uint8_t> cut = draw(mesh, mesh.arrays[0], look);
  EXPECT_NEAR(level_at(cut, 0, 0), 31.0 / 112, 0.01);
  EXPECT_GT(level_at(cut, 0, 40), level_at(cut, 0, -40) + 0.04);
  // From below, the other part stays.
  look.elevation = -90;
  EXPECT_NEAR(level_at(draw(mesh, mesh.arrays[0], look), 0, 0), 31.0 / 112, 0.01);
}

TEST_P(MeshDrawing, FacesAFlatMeshAndShowsItsCellsAndItsWarp) {
  // Two squares upright in the plane x = 1e9, with a gap between them, and a node far off that no cell has.
  Mesh mesh;
  for (const double y : {0, 1, 2, 3}) {
    for (const double z : {0, 1}) mesh.add_node({1e9, y, z});
  }
  mesh.add_node({0, 0, 0});
  mesh.add_polygon(std::array<std::int64_t, 4>{0, 2, 3, 1});
  mesh.add_polygon(std::array<std::int64_t, 4>{4, 6, 7, 5});
  const std::vector<std::uint8_t> cells = draw(mesh, {"", 1, true, {3, 8}}, {});
  EXPECT_EQ(level_at(cells, -120, 0), 0);
  EXPECT_EQ(level_at(cells, 0, 0), -1);
  EXPECT_EQ(level_at(cells, 120, 0), 1);

  mesh::Array shift = {"", 3, false, HostArray<double>(27, 0)};
  for (int node = 0; node < 4; ++node) shift.values[3 * node + 1] = 0.01;
  view::Look look = {.azimuth = 90, .elevation = 0};
  look.set_warp("100");
  EXPECT_EQ(level_at(draw(mesh, shift, look), 0, 0), 1);
}

}  // namespace
}  // namespace headrace::testing
