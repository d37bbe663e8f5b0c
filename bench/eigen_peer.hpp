// The CPU peer: Eigen's Jacobi CG in its threaded form, compiled for the CPU that runs it.
#pragma once

#include <cstdint>
#include <span>

#include "problem.hpp"

namespace headrace::bench {

struct EigenSolve {
  double seconds;
  std::int64_t iterations;
  double total() const { return seconds; }
};

EigenSolve solve_with_eigen(const Problem& problem, double tolerance, std::span<double> x);

}  // namespace headrace::bench
