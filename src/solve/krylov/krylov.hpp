// An iteration on A x = r, from x = 0, for each column of a multivector. It lives on the device; the host
// queues a batch of steps and then looks at what they recorded. Each column has scalars of its own and stops
// on its own, and all share each pass over the matrix and the preconditioner.
#pragma once

#include <memory>
#include <span>

#include "solve/krylov/methods.hpp"
#include "solve/precond/approximate_inverse.hpp"
#include "solve/stop_rule.hpp"
#include "sparse/multivector.hpp"

namespace headrace {

enum class KrylovStop : int {
  running = 0,
  reached,     // the running residual meets the targets, or the method needs a fresh start
  indefinite,  // a product that must keep its sign did not
  diverged,    // the residual grew more than any condition number within double precision allows
  overflowed,
  stalled  // the residual has long stopped falling
};

// What one iteration leaves for the host. Only conjugate gradients have alpha and beta.
struct IterationRecord {
  double alpha = 0;
  double beta = 0;
  ResidualNorms squares;
};

// Of one column.
struct Start {
  StopTargets targets;
  NormWeights weights;
};

class Krylov {
 public:
  virtual ~Krylov() = default;

  // Where `start` expects r. The iterations overwrite it.
  virtual Multivector& residual() = 0;
  // Ends a run. The caller may change it, or swap its buffer for another of its size, before the next start.
  virtual Multivector& solution() = 0;

  // Any further columns stand still.
  virtual void start(std::span<const Start> columns) = 0;
  // Runs one batch of at most `limit` iterations, and returns its length.
  virtual int iterate(Count limit) = 0;
  // Of the last batch's iterations, those that counted.
  virtual std::span<const IterationRecord> records(int column) const = 0;
  virtual KrylovStop stop(int column) const = 0;
};

// Calls queue(i) for each iteration of a batch. stops_of() gives the columns' stop flags in device memory. A
// CPU can see them at once, and spares the parts their exchanges past the last.
template <class StopsOf, class Queue>
void queue_batch(const System& system, int count, int width, const StopsOf& stops_of, const Queue& queue) {
  for (int i = 0; i < count; ++i) {
    if (!system.device.is_gpu() && are_all_set(stops_of(), width)) return;
    system.communicator.meter().begin_iteration();
    queue(i);
    system.communicator.meter().end_iteration();
  }
}

class ResidentCg;

// The system has its preconditioner, and outlives the result. `resident` may serve one column.
std::unique_ptr<Krylov> make_krylov(Method method, const System& system, int width,
                                    ResidentCg* resident = nullptr);

std::unique_ptr<Krylov> make_cg(const System& system, int width);
std::unique_ptr<Krylov> make_fused_cg(const System& system, ResidentCg* resident);
std::unique_ptr<Krylov> make_pipelined_cg(const System& system, int width);
std::unique_ptr<Krylov> make_merged_cg(const System& system, int width);
std::unique_ptr<Krylov> make_minres(const System& system, int width);
std::unique_ptr<Krylov> make_bicgstab(const System& system, int width);
std::unique_ptr<Krylov> make_gmres(const System& system, int width);
std::unique_ptr<Krylov> make_cocg(const System& system, int width);

// What one iteration reads and writes for one column, a user's operators aside.
Count bytes_per_iteration(Method method, const System& system);

}  // namespace headrace
