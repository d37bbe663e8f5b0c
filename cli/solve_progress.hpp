// What `headrace solve` says while it works.
#pragma once

#include "console.hpp"
#include "headrace/solver.hpp"

namespace headrace::cli {

class SolveProgress {
 public:
  SolveProgress(bool is_quiet, bool is_verbose);

  // The options must not outlive it.
  void watch(SolverOptions& options);
  void watch(SolveOptions& options);

 private:
  bool is_verbose_;
  ProgressBar factoring_;
  ProgressBar solving_;
};

}  // namespace headrace::cli
