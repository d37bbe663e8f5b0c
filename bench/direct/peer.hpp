// Other direct solvers, as `headrace-bench-direct` runs them. Each is built or loaded where it is installed.
#pragma once

#include <functional>

#include "../device_problem.hpp"

namespace headrace::bench {

// What a peer is told of the matrix.
enum class DirectKind { definite, symmetric, general };

struct DirectProblem {
  Problem problem;
  DirectKind kind;
  // With the whole diagonal: its upper triangle if it is symmetric, and otherwise all of it.
  std::vector<int> offsets;
  std::vector<int> columns;
  std::vector<double> values;
};

// In seconds.
struct DirectRun {
  double analyse = 0;
  double factor = 0;
  // With any refinement.
  double solve = 0;
  double entries = 0;
  std::vector<double> x;

  double total() const { return analyse + factor + solve; }
};

// One solver in one setting. A run that fails throws.
struct DirectPeer {
  std::string name;
  std::function<DirectRun(const DirectProblem&)> run;
};

std::vector<DirectPeer> cholmod_peers();
std::vector<DirectPeer> mumps_peers();
std::vector<DirectPeer> pardiso_peers();
std::vector<DirectPeer> cudss_peers(const Context& context);

}  // namespace headrace::bench
