// What the methods share: scalars on the device, which one thread for each column advances between vector
// steps. Files that use it are PORTABLE.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/stream_columns.hpp"
#include "solve/krylov/run_log.hpp"
#include "solve/krylov/vector_steps.hpp"

namespace headrace {

// All columns' scalars, logs and sums, in device memory.
template <class Scalars>
struct Columns {
  int width;
  Scalars* scalars;
  RunLog* logs;
  double* sums;
  // The logs' stop states side by side, as a Product takes them.
  int* stops;

  HEADRACE_HD ColumnSums sums_of(int column) const { return {sums + column, width}; }
};

namespace detail {

template <class Scalars, void (Scalars::*Advance)(RunLog&, ColumnSums)>
struct AdvanceScalars {
  Columns<Scalars> all;

  HEADRACE_HD void operator()(Count column) const {
    RunLog& log = all.logs[column];
    if (log.is_running()) (all.scalars[column].*Advance)(log, all.sums_of(static_cast<int>(column)));
    all.stops[column] = static_cast<int>(log.stop);
  }
};

struct CopyStops {
  const RunLog* logs;
  int* stops;

  HEADRACE_HD void operator()(Count column) const { stops[column] = static_cast<int>(logs[column].stop); }
};

}  // namespace detail

// The scalars are zero bytes at first, and a run finds them as the last one left them.
template <class Scalars, class Scalar = double>
class Stepwise : public Krylov {
 public:
  Multivector& residual() override { return r_; }
  Multivector& solution() override { return x_; }
  KrylovStop stop(int column) const override { return logs_[column].stop; }
  std::span<const IterationRecord> records(int column) const override { return batches_[column]; }

  void start(std::span<const Start> columns) override {
    for (int c = 0; c < width(); ++c) {
      logs_[c] = c < std::ssize(columns)
                     ? RunLog{.squared_targets = columns[c].targets.squared(), .weights = columns[c].weights}
                     : RunLog{.stop = KrylovStop::reached};
    }
    system_.device.copy(all_.logs, logs_.data(), log_buffer_.bytes());
    for_each(system_.device, width(), detail::CopyStops{all_.logs, all_.stops});
    x_.set_zero();
    queue_start();
  }

  int iterate(Count limit) override {
    const auto count = static_cast<int>(std::min<Count>({limit, system_.batch, RunLog::max_batch}));
    queue_batch(system_, count, width(), [&] { return all_.stops; }, [&](int /*i*/) { queue_iteration(); });
    const std::vector<RunLog> before = std::exchange(logs_, log_buffer_.to_host());
    for (int c = 0; c < width(); ++c) {
      batches_[c].clear();
      for (Count i = before[c].iterations; i < logs_[c].iterations; ++i)
        batches_[c].push_back(logs_[c].records[i % RunLog::max_batch]);
    }
    return count;
  }

 protected:
  Stepwise(const System& system, int width, int sum_sets = 1)
      : system_(system),
        scalar_buffer_(Buffer<Scalars>::zeros(system.device, width)),
        log_buffer_(system.device, width),
        sum_buffer_(Buffer<double>::zeros(system.device, sum_sets * ColumnSums::set_size * width)),
        stop_buffer_(system.device, width),
        all_{width, scalar_buffer_.data(), log_buffer_.data(), sum_buffer_.data(), stop_buffer_.data()},
        s_(all_.scalars),
        steps_(system, width, all_.stops, {&all_.logs->weights, sizeof(RunLog), sizeof(Scalars)}),
        x_(system.device, extent()),
        r_(system.device, extent()),
        logs_(width),
        batches_(width) {}

  virtual void queue_start() = 0;
  virtual void queue_iteration() = 0;

  int width() const { return all_.width; }
  Extent extent() const { return {system_.rows, width()}; }
  // Sum n of a set, for all columns.
  double* sums(int set = 0, int n = 0) const {
    return all_.sums + (set * ColumnSums::set_size + n) * width();
  }

  // Steps queued past the stop write nothing, yet their vectors still reach other parts and a user's
  // operator.
  Multivector new_vector() const {
    Multivector vector(system_.device, extent());
    vector.set_zero();
    return vector;
  }

  // Queues a member function of each column's scalars, which runs unless that column has stopped.
  template <void (Scalars::*Advance)(RunLog&, ColumnSums)>
  void advance() const {
    for_each(system_.device, width(), detail::AdvanceScalars<Scalars, Advance>{all_});
  }

  const System& system_;

 private:
  Buffer<Scalars> scalar_buffer_;
  Buffer<RunLog> log_buffer_;
  Buffer<double> sum_buffer_;
  Buffer<int> stop_buffer_;

 protected:
  Columns<Scalars> all_;
  // The first column's, for naming its members' addresses.
  Scalars* s_;
  VectorSteps<Scalar> steps_;
  Multivector x_;
  Multivector r_;

 private:
  std::vector<RunLog> logs_;
  std::vector<std::vector<IterationRecord>> batches_;
};

// The method with the system's kind of scalars.
template <template <class> class Method>
std::unique_ptr<Krylov> make_real_or_complex(const System& system, int width) {
  if (system.is_complex()) return std::make_unique<Method<Complex>>(system, width);
  return std::make_unique<Method<double>>(system, width);
}

}  // namespace headrace
