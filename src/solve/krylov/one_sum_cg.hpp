// What the forms of conjugate gradients with one reduction an iteration share (Chronopoulos and Gear). With
// u = M^-1 r and w = A u, they sum r.u and w.u together, and get the curvature p.Ap from a recurrence. Files
// that use this are PORTABLE.
#pragma once

#include "solve/krylov/cg_recurrence.hpp"
#include "solve/krylov/stepwise.hpp"

namespace headrace {

struct OneSumScalars {
  static constexpr int sum_count = 4;

  Course course;
  // r.u and the residual's norms, and then w.u.
  ResidualSums sums;
  double delta = 0;

  CgState state;
  double curvature = 0;
  double alpha = 0;
  double beta = 0;

  HEADRACE_HD void take_first_step() {
    state.squared_targets = course.squared_targets;
    state.rho = sums.rho;
    curvature = delta;
    alpha = state.step_length(curvature);
  }

  HEADRACE_HD void take_next_step() {
    IterationRecord record;
    const bool counts = state.advance(curvature, alpha, sums, record);
    course.stop = state.stop;
    if (!counts) return;
    course.records[course.iterations++ % Course::max_batch] = record;
    beta = record.beta;
    curvature = delta - beta * sums.rho / alpha;
    alpha = state.step_length(curvature);
  }
};
static_assert(offsetof(OneSumScalars, delta) == offsetof(OneSumScalars, sums) + 3 * sizeof(double));

// A step's scalars.
struct OneSumStep {
  const OneSumScalars* scalars;
  double alpha = 0;
  double beta = 0;

  HEADRACE_HD bool begin() {
    alpha = scalars->alpha;
    beta = scalars->beta;
    return scalars->course.is_running();
  }
};

class OneSumCg : public Stepwise<OneSumScalars> {
 public:
  KrylovStop stop() const override { return needs_fresh_start_ ? KrylovStop::reached : Stepwise::stop(); }

  void start(const StopTargets& targets) override {
    needs_fresh_start_ = false;
    for (const Buffer<double>* zero : {&p_, &ap_}) system_.device.fill_bytes(zero->data(), 0, zero->bytes());
    Stepwise::start(targets);
  }

  std::span<const IterationRecord> iterate(Count limit) override {
    const auto records = Stepwise::iterate(limit);
    needs_fresh_start_ = Stepwise::stop() == KrylovStop::indefinite && has_lost_curvature();
    return records;
  }

 protected:
  using Stepwise::Stepwise;

  Buffer<double> w_ = new_vector();
  Buffer<double> p_ = new_vector();
  Buffer<double> ap_ = new_vector();

 private:
  // Rounding can turn the recurrence's sign, so only p.Ap itself may call a matrix indefinite.
  bool has_lost_curvature() {
    steps_.unconditional().multiply(p_.data(), ap_.data(), &s_->curvature);
    const OneSumScalars now = read_value(system_.device, s_);
    return now.beta > 0 && now.state.step_length(now.curvature) != 0;
  }

  bool needs_fresh_start_ = false;
};

}  // namespace headrace
