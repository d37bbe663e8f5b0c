// What `headrace view MESH` reads.
#pragma once

#include "../job.hpp"
#include "arguments.hpp"
#include "mesh/placement.hpp"

namespace headrace::cli {

struct MeshInputs {
  MeshInputs(Job& job, const ViewArguments& arguments);

  mesh::Mesh mesh;
  // With no components where there is none.
  mesh::Array field = {.components = 0};
  std::vector<std::string> notes;
};

}  // namespace headrace::cli
