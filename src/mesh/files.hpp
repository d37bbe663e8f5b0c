// Meshes from and to files. docs/meshes.md has the formats.
#pragma once

#include "mesh/mesh.hpp"

namespace headrace::mesh {

// By its extension, which may be followed by that of a compression.
bool is_named_as_mesh(const std::string& path);

// The content tells the format. Throws InputError with the file, the place and the cause.
Mesh read_mesh(const std::string& path);

// The file appears whole or not at all.
void write_vtu(const std::string& path, const Mesh& mesh);

// Each takes a file's content, which ends with a newline, and throws io::FormatError.
Mesh parse_gmsh(std::string_view content);
Mesh parse_vtu(std::string_view content);
Mesh parse_obj(std::string_view content);

}  // namespace headrace::mesh
