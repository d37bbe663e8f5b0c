// Preconditioned conjugate gradients on A x = r, from x = 0. The iteration lives on the device; the host
// queues a batch of steps and then looks at what they recorded.
#pragma once

#include <memory>
#include <span>

#include "runtime/buffer.hpp"
#include "solve/cg_steps.hpp"
#include "solve/resident_cg.hpp"
#include "solve/system.hpp"

namespace headrace {

class ConjugateGradients {
 public:
  // `resident` may be null.
  ConjugateGradients(const System& system, NormWeights weights, ResidentCg* resident);

  // Where `start` expects r. The iterations overwrite it.
  double* residual() const { return q_.data(); }
  // The caller may change it, or swap it for another of its size, before the next start.
  Buffer<double>& solution() { return x_; }

  void start(const StopTargets& targets);
  // Runs one batch of at most `limit` iterations, and returns the records of those that counted.
  std::span<const CgRecord> iterate(Count limit);
  CgStop stop() const { return host_log_->states[turn_].stop; }

  static Count bytes_per_iteration(const System& system);

 private:
  static constexpr int max_batch = 1024;

  // All that the host looks at, in one piece so that one copy fetches it.
  struct Log {
    CgState states[2];
    CgSums sums;
    CgRecord records[max_batch];
  };

  CgVectors vectors() const;
  CgScalars next_scalars(int record);
  void queue_iteration(const CgScalars& scalars);

  const System& system_;
  ResidentCg* resident_;
  std::unique_ptr<CgSteps> steps_;
  DiagonalPreconditioner diagonal_;
  Buffer<double> x_;
  Buffer<double> z_;
  Buffer<double> p_;
  Buffer<double> q_;
  Buffer<Log> log_;
  std::unique_ptr<Log> host_log_;
  int turn_ = 0;
};

}  // namespace headrace
