#include "view.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "host_arrays.hpp"
#include "io/format_error.hpp"
#include "mesh/files.hpp"
#include "mesh/placement.hpp"
#if HEADRACE_WITH_OPENGL
#include "view/mesh/snapshot.hpp"
#else
#include "headrace/context.hpp"
#include "headrace/error.hpp"
#endif

namespace headrace::python {
namespace {

using CellBlock = std::tuple<std::string, HostInput<std::int64_t>, std::size_t>;
// In the host's memory or the context's.
using FieldValues = nb::ndarray<const double, nb::ndim<1>, nb::c_contig>;

// Each block has its kind's name, its cells' nodes, and how many a cell has.
mesh::Mesh make_mesh(const HostInput<double>& points, const std::vector<CellBlock>& blocks) try {
  mesh::Mesh mesh;
  for (std::size_t i = 0; i + 2 < points.size(); i += 3)
    mesh.add_node({points(i), points(i + 1), points(i + 2)});
  for (const auto& [name, nodes, width] : blocks) {
    const auto* const facts = std::ranges::find(mesh::cell_facts, name, &mesh::CellFacts::name);
    if (facts == mesh::cell_facts.end()) io::refuse("cells of the kind {} are not drawn", io::excerpt(name));
    if (std::cmp_not_equal(width, facts->nodes))
      io::refuse("a {} has {} nodes, not {}", name, facts->nodes, width);
    for (std::size_t i = 0; i + width <= nodes.size(); i += width)
      mesh.add_cell(static_cast<mesh::CellKind>(facts - mesh::cell_facts.begin()),
                    span_of(nodes).subspan(i, width));
  }
  if (mesh.kinds.empty()) io::refuse("the mesh has no cells of two or three dimensions");
  return mesh;
} catch (const io::FormatError& error) {
  throw InputError(error.what());
}

struct Field {
  mesh::Placement placement = {.components = 0};
  std::span<const double> values;
  std::string name;
};

// `components` of 0 leaves those to the count of values.
Field field_of(const mesh::Mesh& mesh, const FieldValues& values, int components,
               const std::optional<std::string>& name, const HostInput<double>& kept) {
  if (!values.is_valid()) {
    const mesh::Array* const own = name ? mesh.find(*name) : mesh.likely_field();
    if (own != nullptr) return {mesh::Placement::of_array(*own), own->values, own->name};
    if (name)
      throw InputError(
          fmt::format("the mesh has no array {}; it has {}", io::excerpt(*name), mesh.array_names()));
    return {};
  }
  try {
    const auto size = static_cast<std::int64_t>(values.size());
    mesh::Placement placement = kept.is_valid()
                                    ? mesh::Placement::of_kept(mesh, span_of(kept), components)
                                    : mesh::Placement::of_all(mesh, size / std::max(components, 1), true);
    if (!kept.is_valid() && components > 0) {
      if (placement.components != 1 || !placement.kept.empty() || components > mesh::max_components)
        throw InputError(fmt::format("a table must have a row for each node or cell, and up to {} columns",
                                     mesh::max_components));
      placement = {components, placement.is_of_cells, size};
    }
    placement.require_rows(size);
    return {std::move(placement), {values.data(), values.size()}, name.value_or("")};
  } catch (const InputError& error) {
    throw InputError(fmt::format("the field: {}", error.what()));
  }
}

nb::tuple draw_mesh([[maybe_unused]] const Context& context, const mesh::Mesh& mesh,
                    const FieldValues& values, int components, const std::optional<std::string>& name,
                    const HostInput<double>& kept, [[maybe_unused]] const nb::dict& options) {
  const Field field = field_of(mesh, values, components, name, kept);
#if HEADRACE_WITH_OPENGL
  view::Look look = {.width = nb::cast<int>(options["width"]),
                     .height = nb::cast<int>(options["height"]),
                     .azimuth = nb::cast<std::optional<double>>(options["azimuth"]),
                     .elevation = nb::cast<std::optional<double>>(options["elevation"]),
                     .has_edges = nb::cast<bool>(options["edges"])};
  if (!options["clip"].is_none()) look.set_clip(nb::cast<std::string>(options["clip"]));
  if (!options["warp"].is_none()) look.set_warp(nb::cast<std::string>(options["warp"]));
  const view::Snapshot snapshot = unlocked(
      [&] { return view::take_snapshot(context, mesh, field.placement, field.values, look, field.name); });
  return nb::make_tuple(numpy_of(HostArray<std::uint8_t>(snapshot.pixels.begin(), snapshot.pixels.end())),
                        field.values.empty()
                            ? nb::none()
                            : nb::object(nb::make_tuple(snapshot.range.low, snapshot.range.high)));
#else
  throw DeviceError("this build of Headrace cannot draw: install libepoxy-dev, and build again");
#endif
}

}  // namespace

void bind_view(nb::module_& module) {
  const nb::class_<mesh::Mesh> opaque(module, "Mesh");
  module.def("make_mesh", &make_mesh);
  module.def("read_mesh", [](const nb::bytes& path) {
    const std::string name = string_of(path);
    return unlocked([&] { return mesh::read_mesh(name); });
  });
  module.def("draw_mesh", &draw_mesh, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg());
}

}  // namespace headrace::python
