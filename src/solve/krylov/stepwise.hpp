// What the methods other than classic CG share: scalars on the device that one thread advances between vector
// steps. Files that use it are PORTABLE.
#pragma once

#include <cmath>
#include <cstddef>

#include "runtime/parallel.hpp"
#include "solve/krylov/course.hpp"
#include "solve/krylov/vector_steps.hpp"

namespace headrace {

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

  // Steps queued past the stop write nothing, yet their vectors still reach other parts and a user's
  // operator.
  Buffer<double> new_vector() const { return Buffer<double>::zeros(system_.device, system_.rows); }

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
