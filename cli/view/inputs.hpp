// What `headrace view` reads.
#pragma once

#include "../job.hpp"
#include "arguments.hpp"
#include "view/draw/geometry.hpp"
#include "view/mesh/framing.hpp"

namespace headrace::cli {

struct ViewInputs {
  ViewInputs(Job& job, const ViewArguments& arguments);

  HostCsr a;
  HostArray<double> b;
  mesh::Placement placement;
  // Unless there is a mesh.
  view::Geometry geometry;
  mesh::Mesh mesh;
  std::optional<view::Framing> framing;
  int block_size = 0;
  // For the solver, point by point.
  std::vector<double> coordinates;
  int dimensions = 3;
};

}  // namespace headrace::cli
