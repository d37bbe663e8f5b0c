// What `headrace view` reads.
#pragma once

#include "../job.hpp"
#include "arguments.hpp"
#include "view/draw/geometry.hpp"

namespace headrace::cli {

struct ViewInputs {
  ViewInputs(Job& job, const ViewArguments& arguments);

  HostCsr a;
  HostArray<double> b;
  view::Geometry geometry;
  // For the solver, point by point.
  std::vector<double> coordinates;
  int dimensions = 3;
};

}  // namespace headrace::cli
