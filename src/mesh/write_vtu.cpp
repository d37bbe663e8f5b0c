#include <fmt/format.h>

#include "io/output.hpp"
#include "mesh/base64.hpp"
#include "mesh/files.hpp"

namespace headrace::mesh {
namespace {

// Gmsh's names may hold any bytes, and XML's may not.
std::string as_attribute(std::string_view text) {
  std::string attribute;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_markup = std::string_view("<>&\"").find(letter) != std::string_view::npos;
    attribute += is_markup ? fmt::format("&#{};", code) : std::string(1, code < ' ' ? ' ' : letter);
  }
  return attribute;
}

template <class T>
void write_data_array(const io::Write& write, std::string_view type, std::string_view name, int components,
                      std::span<const T> values) {
  write(fmt::format("<DataArray type=\"{}\" Name=\"{}\"{} format=\"binary\">\n", type, as_attribute(name),
                    components > 1 ? fmt::format(" NumberOfComponents=\"{}\"", components) : ""));
  const std::uint64_t size = values.size_bytes();
  std::string_view bytes(reinterpret_cast<const char*>(values.data()), size);
  // Base64 goes by threes, so the first byte goes with the size.
  std::string head(reinterpret_cast<const char*>(&size), sizeof size);
  write(to_base64(head.append(bytes.substr(0, 1))));
  constexpr std::size_t block_bytes = 3 << 18;
  for (std::size_t at = 1; at < size; at += block_bytes) write(to_base64(bytes.substr(at, block_bytes)));
  write("\n</DataArray>\n");
}

}  // namespace

void write_vtu(const std::string& path, const Mesh& mesh) {
  HostArray<std::uint8_t> types;
  for (const CellKind kind : mesh.kinds) types.push_back(static_cast<std::uint8_t>(facts_of(kind).vtk_type));
  io::write_file(path, [&](const io::Write& write) {
    write(
        fmt::format("<?xml version=\"1.0\"?>\n"
                    "<VTKFile type=\"UnstructuredGrid\" version=\"1.0\" byte_order=\"LittleEndian\" "
                    "header_type=\"UInt64\">\n"
                    "<UnstructuredGrid>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n<Points>\n",
                    mesh.node_count(), mesh.cell_count()));
    write_data_array<double>(write, "Float64", "Points", 3, mesh.points);
    write("</Points>\n<Cells>\n");
    write_data_array<std::int32_t>(write, "Int32", "connectivity", 1, mesh.nodes);
    write_data_array(write, "Int64", "offsets", 1, std::span(mesh.offsets).subspan(1));
    write_data_array<std::uint8_t>(write, "UInt8", "types", 1, types);
    write("</Cells>\n");
    for (const bool is_of_cells : {false, true}) {
      write(is_of_cells ? "<CellData>\n" : "<PointData>\n");
      for (const Array& array : mesh.arrays) {
        if (array.is_of_cells == is_of_cells)
          write_data_array<double>(write, "Float64", array.name, array.components, array.values);
      }
      write(is_of_cells ? "</CellData>\n" : "</PointData>\n");
    }
    write("</Piece>\n</UnstructuredGrid>\n</VTKFile>\n");
  });
}

}  // namespace headrace::mesh
