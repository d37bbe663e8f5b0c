// Preconditioned conjugate gradients. Several right-hand sides can run in step, each with its own scalars,
// and share each pass over the matrix and the preconditioner.
#pragma once

#include <vector>

#include "solve/krylov/cg_steps.hpp"
#include "solve/krylov/krylov.hpp"
#include "solve/krylov/resident_cg.hpp"

namespace headrace {

// As a Krylov, it is its first column.
class ConjugateGradients final : public Krylov {
 public:
  // A column for each of the weights, up to max_vectors. `resident` may be null, and must be for several.
  ConjugateGradients(const System& system, std::span<const NormWeights> weights, ResidentCg* resident);

  double* residual() const override { return residual(0); }
  Buffer<double>& solution() override { return solution(0); }
  void start(const StopTargets& targets) override { start(std::span(&targets, 1)); }
  std::span<const IterationRecord> iterate(Count limit) override;
  KrylovStop stop() const override { return stop(0); }

  double* residual(int column) const { return q_.data() + column * stride_; }
  Buffer<double>& solution(int column) { return columns_[column].x; }
  void start(std::span<const StopTargets> targets);
  // Of the last batch.
  std::span<const IterationRecord> records(int column) const;
  KrylovStop stop(int column) const { return columns_[column].log->states[turn_].stop; }

 private:
  static constexpr int max_batch = 1024;

  // All that the host looks at, in one piece so that one copy fetches it.
  struct Log {
    CgState states[2];
    CgSums sums;
    IterationRecord records[max_batch];
  };

  struct Column {
    DiagonalPreconditioner diagonal;
    Buffer<double> x;
    std::unique_ptr<Log> log;
    Count earlier_iterations = 0;
  };

  int count() const { return static_cast<int>(columns_.size()); }
  CgVectors vectors(int column) const;
  CgScalars scalars(int column, int record) const;
  // y = op x and x.y for every column.
  template <class Dot>
  void apply(const DeviceOperator& op, const double* x, double* y, const Dot& dot_of) const;
  void queue_iteration(int record);

  const System& system_;
  ResidentCg* resident_;
  std::unique_ptr<CgSteps> steps_;
  std::vector<Column> columns_;
  Count stride_;
  Buffer<double> z_;
  Buffer<double> p_;
  Buffer<double> q_;
  Buffer<Log> logs_;
  int turn_ = 0;
};

}  // namespace headrace
