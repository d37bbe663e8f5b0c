#include "mesh_inputs.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "../solve_inputs.hpp"
#include "io/format_error.hpp"
#include "mesh/files.hpp"

namespace headrace::cli {
namespace {

mesh::Array field_in_file(Job& job, const ViewArguments& arguments, const mesh::Mesh& mesh,
                          std::vector<std::string>& notes) {
  const std::string path = arguments.field.value_or("");
  const std::optional<std::string>& kept = arguments.mesh.kept;
  mesh::Placement placement = kept ? read_kept(job, *kept, mesh, arguments.block_size) : mesh::Placement();
  HostDense table = job.read_table(path, VectorRole::guess, kept ? placement.rows() : mesh.node_count());
  return blaming(path, [&]() -> mesh::Array {
    if (table.is_complex) throw InputError("the field is complex, and only a real one is drawn");
    if (table.rows == 1) std::swap(table.rows, table.columns);
    if (!kept) placement = mesh::Placement::of_all(mesh, table.rows, true);
    placement.require_rows(table.rows);
    const std::string name = std::filesystem::path(path).stem();
    const std::int64_t columns = table.columns;
    if (placement.kept.empty() && !arguments.column && placement.components == 1 &&
        (columns == 2 || columns == 3 || columns == 6)) {
      notes.push_back(
          fmt::format("the {} columns are taken as a vector's components; --column N draws one", columns));
      const std::vector<double> values = point_by_point(table);
      return {name, static_cast<int>(columns), placement.is_of_cells, {values.begin(), values.end()}};
    }
    const int column = arguments.column.value_or(1);
    if (column > columns) throw InputError(fmt::format("there is no column {}; it has {}", column, columns));
    if (columns > 1 && !arguments.column)
      notes.push_back(fmt::format("the first of {} columns is drawn; --column N draws another", columns));
    return {columns > 1 ? fmt::format("{} {}", name, column) : name, placement.components,
            placement.is_of_cells, placement.spread(table.column(column - 1))};
  });
}

bool lacks_third_component(const mesh::Array& array) {
  for (std::size_t i = 2; i < array.values.size(); i += 3) {
    if (array.values[i] != 0) return false;
  }
  return true;
}

}  // namespace

MeshInputs::MeshInputs(Job& job, const ViewArguments& arguments) : mesh(mesh::read_mesh(arguments.matrix)) {
  const mesh::Array* const own = arguments.field ? mesh.find(*arguments.field) : mesh.likely_field();
  if ((own != nullptr || !arguments.field) && arguments.mesh.kept)
    throw InputError("--kept goes with --field FILE");
  if (own != nullptr) {
    const int column = arguments.column.value_or(0);
    if (column > own->components)
      throw InputError(fmt::format("{} has no component {}", io::excerpt(own->name), column));
    field = column > 0 ? own->part(column - 1, 1) : *own;
    if (column > 0) field.name += fmt::format(" ({})", column);
  } else if (arguments.field) {
    if (std::error_code ignored;
        *arguments.field != "-" && !std::filesystem::exists(*arguments.field, ignored)) {
      throw InputError(fmt::format("--field {} names no file, and no array of {}, which has {}",
                                   io::excerpt(*arguments.field), name_of(arguments.matrix),
                                   mesh.array_names()));
    }
    field = field_in_file(job, arguments, mesh, notes);
    // A shell's last three unknowns are rotations.
    if (field.components == 6) field = field.part(0, 3);
  }
  // A flat mesh that stays flat is then seen from the front.
  if (field.components == 3 && lacks_third_component(field)) field = field.part(0, 2);
}

}  // namespace headrace::cli
