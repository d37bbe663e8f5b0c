// What the methods other than classic CG share: scalars on the device that one thread advances between vector
// steps, and the test of each residual. Files that use it are PORTABLE.
#pragma once

#include <cmath>
#include <cstddef>
#include <limits>

#include "runtime/parallel.hpp"
#include "solve/krylov/krylov.hpp"
#include "solve/krylov/vector_steps.hpp"

namespace headrace {

struct Course {
  static constexpr int max_batch = 32;
  // A run has stalled when it gains under 1% for twice its age, or for this many iterations if that is
  // longer.
  static constexpr Count least_patience = 300;

  KrylovStop stop = KrylovStop::running;
  Count iterations = 0;
  StopTargets squared_targets;
  double lowest = std::numeric_limits<double>::max();
  Count last_gain = 0;
  // Iteration i's is at i % max_batch.
  IterationRecord records[max_batch];

  HEADRACE_HD bool is_running() const { return stop == KrylovStop::running; }

  HEADRACE_HD void end_iteration(const ResidualNorms& squares) {
    if (!std::isfinite(squares.plain) || !std::isfinite(squares.scaled)) {
      stop = KrylovStop::overflowed;
      return;
    }
    records[iterations++ % max_batch] = {0, 0, squares};
    if (squares.scaled < 0.98 * lowest) {
      lowest = squares.scaled;
      last_gain = iterations;
    }
    if (squared_targets.are_met_by(squares)) {
      stop = KrylovStop::reached;
    } else if (squares.scaled * unit_roundoff * unit_roundoff > lowest) {
      stop = KrylovStop::diverged;
    } else if (iterations - last_gain > larger(least_patience, 2 * last_gain)) {
      stop = KrylovStop::stalled;
    }
  }
};

namespace detail {

template <class Scalars, void (Scalars::*Advance)()>
struct AdvanceScalars {
  Scalars* scalars;

  HEADRACE_HD void operator()(Count /*i*/) const {
    if (scalars->course.is_running()) (scalars->*Advance)();
  }
};

}  // namespace detail

// Scalars has a member `course`.
template <class Scalars>
class Stepwise : public Krylov {
 public:
  double* residual() const override { return r_.data(); }
  Buffer<double>& solution() override { return x_; }
  KrylovStop stop() const override { return course_.stop; }

  void start(const StopTargets& targets) override {
    course_ = {.squared_targets = targets.squared()};
    const Scalars fresh = {course_};
    system_.device.copy(s_, &fresh, sizeof fresh);
    system_.device.fill_bytes(x_.data(), 0, x_.bytes());
    queue_start();
  }

  std::span<const IterationRecord> iterate(Count limit) override {
    const Count before = course_.iterations;
    queue_batch(
        system_, std::min<Count>({limit, system_.batch, Course::max_batch}), [&] { return &s_->course.stop; },
        [&](int /*i*/) { queue_iteration(); });
    course_ = read_value(system_.device, &s_->course);
    for (Count i = before; i < course_.iterations; ++i)
      batch_[i - before] = course_.records[i % Course::max_batch];
    return {batch_, static_cast<std::size_t>(course_.iterations - before)};
  }

 protected:
  Stepwise(const System& system, NormWeights weights)
      : system_(system),
        scalars_(system.device, 1),
        s_(scalars_.data()),
        steps_(system, weights, reinterpret_cast<const int*>(&s_->course.stop)),
        x_(new_vector()),
        r_(new_vector()) {}

  virtual void queue_start() = 0;
  virtual void queue_iteration() = 0;

  Buffer<double> new_vector() const { return {system_.device, system_.rows}; }

  // Queues a member function of the scalars, which runs unless the iteration has stopped.
  template <void (Scalars::*Advance)()>
  void advance() const {
    for_each(system_.device, 1, detail::AdvanceScalars<Scalars, Advance>{s_});
  }

  const System& system_;
  Buffer<Scalars> scalars_;
  // Device memory, for naming its members' addresses.
  Scalars* s_;
  VectorSteps steps_;
  Buffer<double> x_;
  Buffer<double> r_;

 private:
  Course course_;
  IterationRecord batch_[Course::max_batch];
};

}  // namespace headrace
