#pragma once

#include <filesystem>

namespace headrace::testing {

// Those that make_files.py had Gmsh and meshio write.
inline std::filesystem::path mesh_files() { return HEADRACE_MESH_FILES; }

}  // namespace headrace::testing
