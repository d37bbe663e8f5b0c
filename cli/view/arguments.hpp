// What `headrace view` takes.
#pragma once

#include "../commands.hpp"
#include "headrace/opengl.hpp"
#include "view/mesh/look.hpp"

namespace headrace::cli {

struct ViewArguments {
  // Or the mesh.
  std::string matrix;
  MeshArguments mesh;
  std::optional<std::string> field;
  std::optional<int> column;
  int block_size = 0;
  std::optional<std::string> b;
  std::optional<std::string> coordinates;
  std::optional<std::string> frames;
  std::optional<int> steps;
  std::optional<double> dt;
  double rtol = SolveOptions().rtol;
  SharingPath path = SharingPath::automatic;
  view::Look look;
};

// Only in a build with OpenGL.
ExitStatus run_view(const CommonArguments& common, const ViewArguments& arguments);

}  // namespace headrace::cli
