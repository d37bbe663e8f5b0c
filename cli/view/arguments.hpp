// What `headrace view` takes.
#pragma once

#include "../commands.hpp"
#include "headrace/opengl.hpp"

namespace headrace::cli {

struct ViewArguments {
  std::string matrix;
  std::optional<std::string> b;
  std::optional<std::string> coordinates;
  std::optional<std::string> frames;
  std::optional<int> steps;
  std::optional<double> dt;
  double rtol = SolveOptions().rtol;
  SharingPath path = SharingPath::automatic;
  int width = 1280;
  int height = 720;
  std::optional<double> azimuth;
  std::optional<double> elevation;
};

// Only in a build with OpenGL.
ExitStatus run_view(const CommonArguments& common, const ViewArguments& arguments);

}  // namespace headrace::cli
