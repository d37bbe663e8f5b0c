// Rough forecasts in seconds, for choosing among preconditioners. They come from sizes and the device's data
// sheet, never from a clock or the thread count, so that the same input always gives the same bits.
#pragma once

#include <span>

#include "solve/plan/graph_shape.hpp"

namespace headrace {

class Forecast {
 public:
  // Collective, and for the whole matrix as if on one device, so that every count of parts chooses alike.
  static Forecast of(Communicator& communicator, Count own_rows, Count entries);
  // `peak_bandwidth` is a GPU's, and nothing for a CPU.
  Forecast(Count rows, Count entries, std::optional<double> peak_bandwidth);

  // To read or write so many bytes.
  double streaming(double bytes) const { return bytes / bandwidth_; }
  // One product with the matrix and Jacobi's preconditioner, or with multigrid, and a method's vector steps.
  double jacobi_iteration() const;
  double multigrid_iteration() const;
  double multigrid_setup() const;
  // Whether the passes over memory so outweigh Jacobi's launches that two more of those cost little.
  bool is_bound_by_memory() const;
  // A whole solve on a three-dimensional mesh, which suits Jacobi best.
  double jacobi_on_mesh() const;
  // What it is taken to need where it was passed over.
  double untried_jacobi_iterations() const;
  // Fetching the matrix, ordering it and counting its factor's entries.
  double direct_analysis() const;

  struct Factors {
    // With the analysis.
    double setup;
    double substitution;
    // In single precision.
    double bytes;
  };
  Factors factors(const GraphShape& shape, bool is_lu, bool is_complex) const;

 private:
  bool is_gpu_;
  double rows_;
  double entries_;
  double bandwidth_;
  // To stream the matrix and an iteration's vectors once.
  double pass_;
};

// How many more iterations bring the last of `residuals` down to `target`, at the rate of their second half.
// Infinite where they have not been falling.
double iterations_to_reach(std::span<const double> residuals, double target);

}  // namespace headrace
