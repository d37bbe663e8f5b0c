#include "system_mesh.hpp"

#include <fmt/format.h>

#include "io/output.hpp"
#include "io/output_file.hpp"
#include "mesh/files.hpp"
#include "view/figures.hpp"

namespace headrace::cli {
namespace {

// A complex column is two arrays. So are a shell's six unknowns, as only the first three are lengths.
std::vector<mesh::Array> arrays_of(const mesh::Placement& placement, const HostDense& vectors,
                                   std::int64_t columns, const std::string& name, bool is_numbered) {
  std::vector<mesh::Array> arrays;
  const int parts = vectors.is_complex ? 2 : 1;
  HostArray<double> values(vectors.rows);
  for (std::int64_t column = 0; column < columns; ++column) {
    for (int part = 0; part < parts; ++part) {
      for (std::int64_t row = 0; row < vectors.rows; ++row)
        values[row] = vectors.column(column)[parts * row + part];
      mesh::Array array = {is_numbered ? fmt::format("{} {}", name, column + 1) : name, placement.components,
                           false, placement.spread(values)};
      if (vectors.is_complex) array.name += part == 0 ? " real" : " imaginary";
      if (array.components != 6) {
        arrays.push_back(std::move(array));
        continue;
      }
      arrays.push_back(array.part(0, 3));
      arrays.emplace_back(array.part(3, 3)).name += " rotation";
    }
  }
  return arrays;
}

}  // namespace

void check_mesh_arguments(const MeshArguments& mesh, const std::optional<std::string>& coordinates) {
  if (mesh.kept && !mesh.file) throw InputError("--kept goes with --mesh");
  if (mesh.file && coordinates) throw InputError("give --mesh or --coords, not both");
}

bool is_vtu(const std::string& path) { return io::format_extension(path) == ".vtu"; }

void check_answer_path(const Job& job, const std::string& path, const MeshArguments& mesh,
                       const Inputs& kept) {
  if (!is_vtu(path)) return job.check_output(path, kept);
  if (!mesh.file)
    throw InputError(path + ": Headrace does not write a .vtu without its mesh; give --mesh FILE");
  refuse_overwriting(path, kept);
  io::OutputFile::check(path);
}

mesh::Placement read_kept(Job& job, const std::string& path, const mesh::Mesh& mesh, int components) {
  const HostDense kept = job.read_table(path, VectorRole::guess);
  return blaming(path, [&] {
    if (kept.is_complex || std::min(kept.rows, kept.columns) > 1)
      throw InputError("the kept unknowns must be one column of whole numbers");
    return mesh::Placement::of_kept(mesh, kept.values, components);
  });
}

SystemMesh::SystemMesh(Job& job, const MeshArguments& arguments, int block_size)
    : mesh(mesh::read_mesh(arguments.file.value_or(""))),
      placement(arguments.kept ? read_kept(job, *arguments.kept, mesh, block_size) : mesh::Placement()) {}

HostDense SystemMesh::fit(const std::string& matrix, std::int64_t rows) {
  blaming(matrix, [&] {
    if (placement.kept.empty()) placement = mesh::Placement::of_all(mesh, rows);
    placement.require_rows(rows);
  });
  return mesh::points_for_solver(mesh, placement);
}

void SystemMesh::write_vtu(const std::string& path, const HostDense& vectors, const std::string& name,
                           bool is_numbered) {
  std::vector<mesh::Array> arrays = arrays_of(placement, vectors, vectors.columns, name, is_numbered);
  // ParaView warps only by three components.
  for (mesh::Array& array : arrays) {
    std::erase_if(mesh.arrays, [&](const mesh::Array& own) { return own.name == array.name; });
    if (array.components == 2) array = array.part(0, 3);
  }
  mesh.arrays.insert(mesh.arrays.begin(), std::move_iterator(arrays.begin()),
                     std::move_iterator(arrays.end()));
  mesh::write_vtu(path, mesh);
}

std::vector<Figure> SystemMesh::pictures(const Context& context, const HostDense& vectors,
                                         const std::string& name, bool is_numbered) const {
  constexpr std::int64_t most_columns = 6;
  const std::vector<mesh::Array> arrays =
      arrays_of(placement, vectors, std::min(vectors.columns, most_columns), name, is_numbered);
  if constexpr (with_opengl) return mesh_figures(context, mesh, arrays);
  return {};
}

}  // namespace headrace::cli
