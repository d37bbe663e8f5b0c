// Pictures of a mesh for a page. Only in a build with OpenGL.
#pragma once

#include "../report/page.hpp"
#include "headrace/context.hpp"
#include "mesh/mesh.hpp"

namespace headrace::cli {

// One for each array. Where they cannot be drawn, one figure says why.
std::vector<Figure> mesh_figures(const Context& context, const mesh::Mesh& mesh,
                                 std::span<const mesh::Array> arrays);

}  // namespace headrace::cli
