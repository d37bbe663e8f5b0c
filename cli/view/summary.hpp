// What `headrace view` prints at its end.
#pragma once

#include "simulation.hpp"

namespace headrace::cli {

struct ViewTimes {
  double setup = 0;
  // Of all frames. A window also draws when only the camera has moved, which is left out.
  double draw = 0;
  double write = 0;
};

void print_view_summary(const CommonArguments& common, const Context& context, const Simulation& simulation,
                        const ViewTimes& times);

}  // namespace headrace::cli
