// The loop of krylov/cg.cpp for one column, in three launches that are tuned for each chip, or in one
// persistent kernel. No launch is spent on the scalars: each step works them out for itself.
#include <algorithm>
#include <cstddef>

#include "runtime/parallel.hpp"
#include "solve/krylov/fast_cg/resident.hpp"
#include "solve/krylov/fast_cg/steps.hpp"

namespace headrace {
namespace {

// From r in q.
void start_vectors(Device& device, const CgVectors& v) {
  for_each(device, v.rows, [=] HEADRACE_HD(Count i) {
    v.x[i] = 0;
    v.p[i] = v.u[i] = v.diagonal.solve(v.q[i], v.row_scales[i]);
  });
}

class FusedCg final : public Krylov {
 public:
  FusedCg(const System& system, ResidentCg* resident)
      : system_(system),
        is_fused_(system.preconditioner->fusion() != Fusion::none),
        resident_(resident),
        steps_(make_cg_steps(system.device)),
        diagonal_(DiagonalPreconditioner::of(system)),
        x_(system.device, {system.rows}),
        q_(system.device, {system.rows}),
        u_(system.device, system.rows),
        p_(system.device, system.rows),
        log_(Buffer<Log>::zeros(system.device, 1)) {}

  Multivector& residual() override { return q_; }
  Multivector& solution() override { return x_; }
  KrylovStop stop(int /*column*/) const override { return seen_.states[turn_].stop; }

  std::span<const IterationRecord> records(int /*column*/) const override {
    return {seen_.records, static_cast<std::size_t>(seen_.states[turn_].iterations - earlier_iterations_)};
  }

  void start(std::span<const Start> columns) override {
    diagonal_.weights = columns[0].weights;
    const CgState& state = seen_.states[turn_] = {.squared_targets = columns[0].targets.squared()};
    system_.device.copy(&log_.data()->states[turn_], &state, sizeof state);
    start_vectors(system_.device, vectors());
    double* rho = &log_.data()->states[turn_].rho;
    if (is_fused_) {
      add_dots(system_.device, system_.rows, {q_.data(), p_.data(), rho});
    } else {
      system_.preconditioner->apply({u_.data(), p_.data(), rho});
    }
    system_.communicator.sum(rho, 1);
  }

  int iterate(Count limit) override {
    earlier_iterations_ = seen_.states[turn_].iterations;
    const auto count = static_cast<int>(
        std::min<Count>({limit, resident_ != nullptr ? max_batch : system_.batch, max_batch}));
    if (resident_ != nullptr) {
      resident_->iterate(vectors(), scalars(0), count);
      turn_ ^= 1;
    } else {
      queue_batch(
          system_, count, 1, [&] { return stop_flag(); }, [&](int i) { queue_iteration(scalars(i)); });
    }
    system_.device.copy(&seen_, log_.data(), offsetof(Log, records) + count * sizeof(IterationRecord));
    return count;
  }

 private:
  static constexpr int max_batch = 1024;

  // All that the host looks at, in one piece so that one copy fetches it.
  struct Log {
    CgState states[2];
    CgSums sums;
    IterationRecord records[max_batch];
  };

  void queue_iteration(const CgScalars& own) {
    const CgVectors v = vectors();
    system_.matrix.apply({v.p, v.q, &own.sums->curvature, stop_flag()});
    system_.communicator.sum(&own.sums->curvature, 1);
    steps_->update_residual(v, own);
    // q has served, and takes z.
    if (!is_fused_) system_.preconditioner->apply({v.u, v.q, &own.sums->residual.rho, stop_flag()});
    system_.communicator.sum(&own.sums->residual.rho, sizeof(ResidualSums) / sizeof(double));
    steps_->update_solution_and_direction(v, is_fused_ ? v.u : v.q, own);
    turn_ ^= 1;
  }

  const int* stop_flag() const { return reinterpret_cast<const int*>(&log_.data()->states[turn_].stop); }

  CgVectors vectors() const {
    return {system_.rows, x_.data(), u_.data(), p_.data(), q_.data(), system_.row_scales, diagonal_};
  }

  CgScalars scalars(int record) const {
    Log* log = log_.data();
    return {&log->states[turn_], &log->states[turn_ ^ 1], &log->sums, &log->records[record]};
  }

  const System& system_;
  bool is_fused_;
  ResidentCg* resident_;
  std::unique_ptr<CgSteps> steps_;
  DiagonalPreconditioner diagonal_;
  Multivector x_;
  Multivector q_;
  Buffer<double> u_;
  Buffer<double> p_;
  Buffer<Log> log_;
  Log seen_;
  Count earlier_iterations_ = 0;
  int turn_ = 0;
};

}  // namespace

std::unique_ptr<Krylov> make_fused_cg(const System& system, ResidentCg* resident) {
  return std::make_unique<FusedCg>(system, resident);
}

}  // namespace headrace
