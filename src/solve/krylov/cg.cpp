#include "solve/krylov/cg.hpp"

#include <algorithm>
#include <cstddef>

#include "runtime/parallel.hpp"

namespace headrace {
namespace {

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

ConjugateGradients::ConjugateGradients(const System& system, std::span<const NormWeights> weights,
                                       ResidentCg* resident)
    : system_(system),
      resident_(resident),
      steps_(make_cg_steps(system.device)),
      // Every column starts on a line of the cache.
      stride_(round_up(system.rows, 32)),
      z_(system.device, stride_ * std::ssize(weights)),
      p_(system.device, z_.size()),
      q_(system.device, z_.size()),
      logs_(Buffer<Log>::zeros(system.device, std::ssize(weights))) {
  for (const NormWeights own : weights)
    columns_.push_back({diagonal_of(system, own), {system.device, system.rows}, std::make_unique<Log>()});
}

template <class Dot>
void ConjugateGradients::apply(const DeviceOperator& op, const double* x, double* y,
                               const Dot& dot_of) const {
  Log* logs = logs_.data();
  if (count() == 1)
    return op.multiply({x, y, dot_of(logs[0]), reinterpret_cast<const int*>(&logs->states[turn_].stop)});
  op.multiply({.x = x, .y = y, .count = count(), .stride = stride_});
  for (int c = 0; c < count(); ++c)
    steps_->dot(x + c * stride_, y + c * stride_, system_.rows, dot_of(logs[c]));
}

void ConjugateGradients::start(std::span<const StopTargets> targets) {
  const auto rho_of = [&](Log& log) { return &log.states[turn_].rho; };
  for (int c = 0; c < count(); ++c) {
    const CgState& state = columns_[c].log->states[turn_] = {.squared_targets = targets[c].squared()};
    system_.device.copy(&logs_.data()[c].states[turn_], &state, sizeof state);
    const CgVectors v = vectors(c);
    start_vectors(system_.device, v);
    if (system_.preconditioner == nullptr) steps_->dot(v.q, v.p, v.rows, rho_of(logs_.data()[c]));
  }
  if (system_.preconditioner != nullptr) apply(*system_.preconditioner, z_.data(), p_.data(), rho_of);
  for (int c = 0; c < count(); ++c) system_.communicator.sum(rho_of(logs_.data()[c]), 1);
}

void ConjugateGradients::queue_iteration(int record) {
  // q = A p;  alpha = rho / p.q;  r -= alpha q
  apply(system_.matrix, p_.data(), q_.data(), [](Log& log) { return &log.sums.curvature; });
  for (int c = 0; c < count(); ++c) {
    system_.communicator.sum(&scalars(c, record).sums->curvature, 1);
    steps_->update_residual(vectors(c), scalars(c, record));
  }

  // z = M^-1 r;  beta = r.z / rho;  x += alpha p;  p = z + beta p
  const DeviceOperator* preconditioner = system_.preconditioner;
  if (preconditioner != nullptr)
    apply(*preconditioner, z_.data(), q_.data(), [](Log& log) { return &log.sums.residual.rho; });
  for (int c = 0; c < count(); ++c) {
    const CgVectors v = vectors(c);
    system_.communicator.sum(&scalars(c, record).sums->residual.rho, sizeof(ResidualSums) / sizeof(double));
    steps_->update_solution_and_direction(v, preconditioner != nullptr ? v.q : v.z, scalars(c, record));
  }
  turn_ ^= 1;
}

std::span<const IterationRecord> ConjugateGradients::iterate(Count limit) {
  for (Column& column : columns_) column.earlier_iterations = column.log->states[turn_].iterations;
  const int batch =
      static_cast<int>(std::min<Count>(limit, resident_ != nullptr ? max_batch : system_.batch));
  if (resident_ != nullptr) {
    resident_->iterate(vectors(0), scalars(0, 0), batch);
    turn_ ^= 1;
  } else {
    queue_batch(
        system_, batch, [&] { return count() == 1 ? &logs_.data()->states[turn_].stop : nullptr; },
        [&](int i) { queue_iteration(i); });
  }
  for (int c = 0; c < count(); ++c)
    system_.device.copy(columns_[c].log.get(), logs_.data() + c,
                        offsetof(Log, records) + batch * sizeof(IterationRecord));
  return records(0);
}

std::span<const IterationRecord> ConjugateGradients::records(int column) const {
  const Column& own = columns_[column];
  return {own.log->records,
          static_cast<std::size_t>(own.log->states[turn_].iterations - own.earlier_iterations)};
}

CgVectors ConjugateGradients::vectors(int column) const {
  const Count first = column * stride_;
  return {system_.rows,      columns_[column].x.data(), z_.data() + first,        p_.data() + first,
          q_.data() + first, system_.row_scales,        columns_[column].diagonal};
}

CgScalars ConjugateGradients::scalars(int column, int record) const {
  Log* log = logs_.data() + column;
  return {&log->states[turn_], &log->states[turn_ ^ 1], &log->sums, &log->records[record]};
}

}  // namespace headrace
