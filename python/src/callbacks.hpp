// The ways from a running solve, which does not hold the interpreter's lock, back into Python.
#pragma once

#include <chrono>
#include <exception>
#include <utility>

#include <nanobind/nanobind.h>

#include "arrays.hpp"
#include "base/stop_check.hpp"
#include "headrace/device_vector.hpp"
#include "headrace/solver.hpp"

namespace headrace::python {

// Taking the lock from a busy thread costs 5 ms.
inline constexpr std::chrono::milliseconds signal_interval{100};

// Stops a set-up on Ctrl-C, and leaves Python's exception set for the call that then fails.
class SetupWatch {
 public:
  bool operator()(double /*share*/ = 0) {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_look_ < signal_interval) return true;
    last_look_ = now;
    const nb::gil_scoped_acquire lock;
    return PyErr_CheckSignals() == 0;
  }

 private:
  std::chrono::steady_clock::time_point last_look_ = std::chrono::steady_clock::now();
};

// While it lives, other Python threads run, and Ctrl-C stops a set-up.
class Interruptible {
  StopCheck check_{SetupWatch()};
  nb::gil_scoped_release unlocked_;
};

// Stops a solve on Ctrl-C, or at the word of the user's monitor.
class Watch {
 public:
  explicit Watch(nb::handle monitor) : monitor_(monitor) {}

  bool operator()(const Progress& progress) {
    return goes_on(progress.iterations, progress.relative_residual);
  }

  bool goes_on(std::int64_t iterations, double residual) {
    if (monitor_.is_none() && Clock::now() - last_look_ < signal_interval) return true;
    const nb::gil_scoped_acquire lock;
    last_look_ = Clock::now();
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      return monitor_.is_none() || nb::cast<bool>(monitor_(iterations, residual));
    } catch (const nb::python_error&) {
      // The solve then ends in good order, on all its devices.
      failure_ = std::current_exception();
      return false;
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  nb::handle monitor_;
  Clock::time_point last_look_ = Clock::now();
  std::exception_ptr failure_;
};

// Python never sees the solver's own memory, which it could keep for too long: `function` takes no argument,
// and returns the product with `argument`, in its type, which is float64 or complex128. It has `rows` values.
class FunctionOperator final : public Operator {
 public:
  FunctionOperator(const Context& context, Output argument, std::int64_t rows, nb::callable function)
      : context_(context),
        argument_(std::move(argument)),
        function_(std::move(function)),
        is_complex_(view(argument_).is_complex()),
        rows_(rows),
        staged_x_(context, argument_.size() * (is_complex_ ? 2 : 1)),
        staged_y_(context, rows * (is_complex_ ? 2 : 1)) {}

  std::int64_t rows() const override { return rows_; }
  bool is_complex() const override { return is_complex_; }

  void apply(std::span<const double> x, std::span<double> y) const override {
    copy(x, staged_x_, view(argument_));
    const Input product = [&] {
      const nb::gil_scoped_acquire lock;
      return nb::cast<Input>(function_());
    }();
    copy(view(product), staged_y_, y);
  }

 private:
  void copy(ValueView from, DeviceVector& staged, MutableValueView to) const {
    staged.copy_from(from);
    staged.copy_to(to);
    context_.synchronize();
  }

  Context context_;
  Output argument_;
  nb::callable function_;
  bool is_complex_;
  std::int64_t rows_;
  mutable DeviceVector staged_x_;
  mutable DeviceVector staged_y_;
};

}  // namespace headrace::python
