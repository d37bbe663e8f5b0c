#include "solve/cg.hpp"

#include <algorithm>
#include <cstddef>

#include "runtime/parallel.hpp"

namespace headrace {
namespace {

// A look stalls a GPU for some 15 microseconds, and each iteration queued past the stop wastes about 6.
constexpr int gpu_batch = 32;
// A CPU's look is free, so this only sets how often the monitor is called.
constexpr int cpu_batch = 4;

// Of a vector's length, by the product (p and q) and the two steps.
constexpr int vector_passes = 2 + 4 + 5;

// Under a preconditioner that is not diagonal, M is 1: z then holds r, and the true z takes q's place.
DiagonalPreconditioner diagonal_of(const System& system, NormWeights weights) {
  const double uniform = system.preconditioner != nullptr ? 1 : system.typical_scale;
  return {system.is_jacobi, uniform, 1 / uniform, weights};
}

// From r in q.
void start_vectors(Device& device, const CgVectors& v) {
  for_each(device, v.rows, [=] HEADRACE_HD(Count i) {
    v.x[i] = 0;
    v.p[i] = v.z[i] = v.diagonal.solve(v.q[i], v.row_scales[i]);
  });
}

}  // namespace

ConjugateGradients::ConjugateGradients(const System& system, NormWeights weights, ResidentCg* resident)
    : system_(system),
      resident_(resident),
      steps_(make_cg_steps(system.device)),
      diagonal_(diagonal_of(system, weights)),
      x_(system.device, system.columns),
      z_(system.device, system.rows),
      p_(system.device, system.columns),
      q_(system.device, system.rows),
      log_(Buffer<Log>::zeros(system.device, 1)),
      host_log_(std::make_unique<Log>()) {}

void ConjugateGradients::start(const StopTargets& targets) {
  CgState* state = &log_.data()->states[turn_];
  host_log_->states[turn_] = {.squared_targets = targets.squared()};
  system_.device.copy(state, &host_log_->states[turn_], sizeof *state);

  const CgVectors v = vectors();
  start_vectors(system_.device, v);
  if (system_.preconditioner != nullptr) system_.preconditioner->multiply({v.z, v.p});
  steps_->dot(v.q, v.p, v.rows, &state->rho);
  system_.communicator.sum(&state->rho, 1);
}

void ConjugateGradients::queue_iteration(const CgScalars& scalars) {
  const CgVectors v = vectors();
  CgSums* sums = scalars.sums;
  const int* stopped = reinterpret_cast<const int*>(&scalars.state->stop);

  // q = A p;  alpha = rho / p.q
  system_.matrix.multiply({.x = v.p, .y = v.q, .dot = &sums->curvature, .skip = stopped});
  system_.communicator.sum(&sums->curvature, 1);

  // r -= alpha q;  z = M^-1 r;  beta = r.z / rho
  steps_->update_residual(v, scalars);
  const double* z = v.z;
  if (system_.preconditioner != nullptr) {
    system_.preconditioner->multiply({.x = v.z, .y = v.q, .dot = &sums->residual.rho, .skip = stopped});
    z = v.q;
  }
  system_.communicator.sum(&sums->residual.rho, sizeof sums->residual / sizeof(double));

  // x += alpha p;  p = z + beta p
  steps_->update_solution_and_direction(v, z, scalars);
}

std::span<const CgRecord> ConjugateGradients::iterate(Count limit) {
  const Count before = host_log_->states[turn_].iterations;
  int count = static_cast<int>(std::min<Count>(limit, max_batch));
  if (resident_ != nullptr) {
    resident_->iterate(vectors(), next_scalars(0), count);
  } else {
    count = std::min(count, system_.device.is_gpu() ? gpu_batch : cpu_batch);
    for (int i = 0; i < count; ++i) queue_iteration(next_scalars(i));
  }
  system_.device.copy(host_log_.get(), log_.data(), offsetof(Log, records) + count * sizeof(CgRecord));
  return {host_log_->records, static_cast<std::size_t>(host_log_->states[turn_].iterations - before)};
}

CgVectors ConjugateGradients::vectors() const {
  return {system_.rows, x_.data(), z_.data(), p_.data(), q_.data(), system_.row_scales, diagonal_};
}

CgScalars ConjugateGradients::next_scalars(int record) {
  Log* log = log_.data();
  turn_ ^= 1;
  return {&log->states[turn_ ^ 1], &log->states[turn_], &log->sums, &log->records[record]};
}

Count ConjugateGradients::bytes_per_iteration(const System& system) {
  return system.matrix.bytes() + vector_passes * system.rows * sizeof(double);
}

}  // namespace headrace
