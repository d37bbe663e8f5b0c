#include <algorithm>

#include "base/memory_limit.hpp"
#include "headrace/error.hpp"
#include "io/format_error.hpp"
#include "io/numbers.hpp"
#include "io/output.hpp"
#include "io/streamed_input.hpp"
#include "mesh/files.hpp"

namespace headrace::mesh {
namespace {

using Parse = Mesh (*)(std::string_view content);

// `start` is the first of the content.
Parse parser_for(std::string_view start, const std::string& extension) {
  const std::string head = io::lower_case(start);
  const auto has = [&](std::string_view word) { return head.find(word) != io::not_found; };
  const auto has_line = [&](const std::string& word) { return head.starts_with(word) || has('\n' + word); };
  if (has_line("$meshformat")) return parse_gmsh;
  if (has("<vtkfile")) return parse_vtu;
  if (head.starts_with("# vtk datafile")) io::refuse("this is VTK's legacy format; save the mesh as .vtu");
  if (head.empty()) io::refuse("the file is empty");
  if (!has(std::string_view("\0", 1)) && (extension == ".obj" || has_line("v "))) return parse_obj;
  io::refuse("this is no mesh in Gmsh's .msh (2.2 or 4.1), VTK's .vtu or .obj; it starts with {}",
             io::excerpt(start.substr(0, start.find('\n'))));
}

}  // namespace

bool is_named_as_mesh(const std::string& path) {
  const std::string extension = io::format_extension(path);
  return extension == ".msh" || extension == ".vtu" || extension == ".obj" || extension == ".vtk";
}

Mesh read_mesh(const std::string& path) try {
  io::StreamedInput input(path);
  std::string content = input.read(io::Stream::block_bytes);
  const Parse parse = parser_for(content, io::format_extension(path));
  content += input.read_all(static_cast<std::int64_t>(std::min(host_memory_limit() / 4, 1e15)));
  if (content.find('\n') == io::not_found && parse != parse_vtu) std::ranges::replace(content, '\r', '\n');
  Mesh mesh = parse(content += '\n');
  if (mesh.kinds.empty()) io::refuse("the mesh has no cells of two or three dimensions");
  return mesh;
} catch (const io::FormatError& error) {
  throw InputError(error.in_file(io::input_name(path)));
}

}  // namespace headrace::mesh
