// Forecasts in seconds for the direct solver's own choices, and the planner's. They come from sizes alone,
// for a CPU of a few cores and for a GPU of the data centre.
#pragma once

#include "solve/direct/factors.hpp"

namespace headrace::direct {

inline double minimum_degree_seconds(double vertices, double edge_ends) {
  return 650e-9 * vertices + 25e-9 * edge_ends;
}
// On the CPU.
inline double dissection_seconds(double vertices, double edge_ends) {
  return 1e-3 + 1e-6 * vertices + 60e-9 * edge_ends;
}

struct FactorCost {
  double factoring;
  double substitution;
  bool is_on_gpu;

  // With the substitutions of one solve, its check and the test of the factors.
  static constexpr double substitutions = 3;
  double total() const { return factoring + substitutions * substitution; }
};

// On the quicker of the devices.
FactorCost cost_of_factors(const FrontTree& tree, const FactorSize& size, Kind kind, bool is_complex,
                           bool has_gpu);

}  // namespace headrace::direct
