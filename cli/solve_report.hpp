// The outcome of `headrace solve`, as text and as JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "headrace/headrace.hpp"

namespace headrace::cli {

struct SolveReport {
  Matrix matrix;
  // One for each right-hand side.
  std::vector<Result> results;
  // Over all of them.
  Timings seconds;
  double read_seconds = 0;
  // |x - x*| / |x*|, where b was made from a known x*.
  std::optional<double> solution_error;

  // One that failed, if any did; among equals, that with the largest residual.
  const Result& worst() const;
};

void print_report(const SolveReport& report, const CommonArguments& common, bool is_output_taken);

}  // namespace headrace::cli
