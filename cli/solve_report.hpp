// The outcome of `headrace solve`, as text and as JSON.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "headrace/headrace.hpp"
#include "report/facts.hpp"

namespace headrace::cli {

// Over all right-hand sides.
struct RunTimes {
  Timings seconds;
  // Within the solve.
  double halo_seconds = 0;
  double reduction_seconds = 0;

  double compute_seconds() const { return std::max(0.0, seconds.solve - halo_seconds - reduction_seconds); }
};

struct SolveReport {
  Matrix matrix;
  // One for each right-hand side.
  std::vector<Result> results;
  // Whether x is.
  bool is_complex = false;
  RunTimes times;
  // Of the rank that took most.
  double read_seconds = 0;
  std::size_t peak_device_bytes = 0;
  std::size_t peak_host_bytes = 0;
  // |x - x*| / |x*|, where b was made from a known x*.
  std::optional<double> solution_error;
  std::optional<LogDeterminant> determinant;
  // Of the memory of all devices together.
  std::optional<Ceiling> ceiling;

  // Once the results and times are in.
  void set_ceiling(const std::optional<Ceiling>& of_all_devices);
  // One that failed, if any did; among equals, that with the largest residual.
  const Result& worst() const;
};

Facts report_facts(const SolveReport& report);
void print_report(const SolveReport& report, const CommonArguments& common, bool is_output_taken,
                  bool were_notes_shown);

}  // namespace headrace::cli
