// The field of `headrace view`, a frame at a time. The solver reads and writes it in OpenGL's buffer.
#pragma once

#include "inputs.hpp"
#include "runtime/buffer.hpp"
#include "view/field.hpp"

namespace headrace::cli {

// Of all frames so far.
struct FrameTotals {
  int frames = 0;
  std::int64_t iterations = 0;
  double traffic_bytes = 0;
  // Of the field, by the hand-over or by a factor on the host.
  std::int64_t host_bytes = 0;
  double solve_seconds = 0;
  double hand_over_seconds = 0;
};

class Simulation {
 public:
  // An OpenGL context must be current.
  Simulation(const Context& context, ViewInputs& inputs, const ViewArguments& arguments);

  int steps() const { return steps_; }
  // Also after a solve that failed.
  bool has_ended() const { return totals_.frames == steps_ || !last_.converged(); }
  void advance();

  const SharedBuffer& field() const { return field_; }
  view::Range range() const { return range_; }
  // Empty for a single solve.
  std::optional<double> dt() const { return dt_; }
  std::string caption() const;
  const Result& last_result() const { return last_; }
  const FrameTotals& totals() const { return totals_; }

 private:
  Solver make_solver(ViewInputs& inputs, const ViewArguments& arguments);

  Context context_;
  int steps_;
  int components_;
  double rtol_;
  std::optional<double> dt_;
  SharedBuffer field_;
  Solver solver_;
  DeviceVector b_;
  DeviceVector load_;
  // Where supports were eliminated, the solver has its own vector.
  Buffer<std::int32_t> kept_;
  DeviceVector kept_values_;
  view::Range range_;
  Result last_;
  FrameTotals totals_;
};

}  // namespace headrace::cli
