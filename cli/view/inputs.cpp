#include "inputs.hpp"

#include <fmt/format.h>

#include "../solve_inputs.hpp"
#include "gallery/gallery_part.hpp"

namespace headrace::cli {

ViewInputs::ViewInputs(Job& job, const ViewArguments& arguments) {
  const std::string name = name_of(arguments.matrix);
  const std::optional<GallerySpec> spec = parse_gallery_spec(arguments.matrix);
  if (!spec && !arguments.coordinates) {
    throw InputError(
        name +
        ": a matrix does not say where its unknowns lie. Pass --coords FILE, with a row of x, y and "
        "perhaps z for each node, or view a problem of the gallery, such as gallery:poisson2d:200");
  }
  SolveInputs read(job, {.matrix = arguments.matrix, .b = arguments.b, .coordinates = arguments.coordinates});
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

  if (spec && !arguments.coordinates) {
    const GalleryGrid grid = gallery_grid(spec->name, spec->side);
    geometry = view::Geometry::of_grid(grid.nodes, grid.components);
    return;
  }
  geometry = view::Geometry::of_points(read.points, static_cast<int>(a.rows / read.points.rows));
  coordinates = std::move(read.coordinates);
  dimensions = read.dimensions;
}

}  // namespace headrace::cli
