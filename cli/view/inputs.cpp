#include "inputs.hpp"

#include <fmt/format.h>

#include "../solve_inputs.hpp"
#include "gallery/gallery_part.hpp"

namespace headrace::cli {

ViewInputs::ViewInputs(Job& job, const ViewArguments& arguments) {
  const std::string name = name_of(arguments.matrix);
  const std::optional<GallerySpec> spec = parse_gallery_spec(arguments.matrix);
  if (!spec && !arguments.coordinates && !arguments.mesh.file) {
    throw InputError(
        name +
        ": a matrix does not say where its unknowns lie. Pass --mesh FILE, or --coords FILE with a row of x, "
        "y and "
        "perhaps z for each node, or view a problem of the gallery, such as gallery:poisson2d:200");
  }
  SolveInputs read(job, {.matrix = arguments.matrix,
                         .b = arguments.b,
                         .coordinates = arguments.coordinates,
                         .mesh = arguments.mesh,
                         .solver_options = {.block_size = arguments.block_size}});
  if (read.is_complex()) {
    throw InputError(fmt::format(
        "{}: the values are complex, and view draws only a real solution; headrace solve takes them",
        read.a.is_complex ? name : name_of(arguments.b.value_or(""))));
  }
  a = std::move(read.a);
  if (a.rows != a.columns || a.rows == 0)
    throw InputError(
        fmt::format("{}: the matrix must be square, and not empty; it is {} x {}", name, a.rows, a.columns));
  if (read.b.columns != 1)
    throw InputError(fmt::format("{}: it has {} right-hand sides, and a picture shows one",
                                 name_of(arguments.b.value_or("")), read.b.columns));
  // That of `solve` has noise for its solution.
  b = arguments.b ? std::move(read.b.values) : HostArray<double>(a.rows, 1);

  coordinates = std::move(read.coordinates);
  dimensions = read.dimensions;
  if (read.mesh) {
    mesh = std::move(read.mesh->mesh);
    placement = std::move(read.mesh->placement);
    framing = blaming(arguments.mesh.file.value_or(""),
                      [&] { return view::Framing(mesh, placement, arguments.look); });
    block_size = coordinates.empty() ? 0 : placement.components;
    return;
  }
  if (spec && !arguments.coordinates) {
    const GalleryGrid grid = gallery_grid(spec->name, spec->side);
    geometry = view::Geometry::of_grid(grid.nodes, grid.components);
  } else {
    geometry = view::Geometry::of_points(read.points, static_cast<int>(a.rows / read.points.rows));
  }
  placement = {.components = geometry.components, .size = a.rows};
  block_size = geometry.components > 1 ? geometry.components : 0;
}

}  // namespace headrace::cli
