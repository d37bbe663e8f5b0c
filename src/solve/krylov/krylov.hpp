// An iteration on A x = r, from x = 0. It lives on the device; the host queues a batch of steps and then
// looks at what they recorded.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "headrace/solver.hpp"
#include "runtime/buffer.hpp"
#include "solve/stop_rule.hpp"
#include "solve/system.hpp"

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

class Krylov {
 public:
  virtual ~Krylov() = default;

  // Where `start` expects r. The iterations overwrite it.
  virtual double* residual() const = 0;
  // Ends a run. The caller may change it, or swap it for another of its size, before the next start.
  virtual Buffer<double>& solution() = 0;

  virtual void start(const StopTargets& targets) = 0;
  // Runs one batch of at most `limit` iterations, and returns the records of those that counted.
  virtual std::span<const IterationRecord> iterate(Count limit) = 0;
  virtual KrylovStop stop() const = 0;
};

// Calls queue(i) for each iteration of a batch. stop_of() gives the stop state in device memory, or null. A
// CPU can see it at once, and spares the parts their exchanges past it.
template <class StopOf, class Queue>
void queue_batch(const System& system, Count count, const StopOf& stop_of, const Queue& queue) {
  for (int i = 0; i < count; ++i) {
    if (!system.device.is_gpu() && stop_of() != nullptr && *stop_of() != KrylovStop::running) return;
    system.communicator.meter().begin_iteration();
    queue(i);
    system.communicator.meter().end_iteration();
  }
}

inline bool is_cg(Method method) { return method == Method::cg || method == Method::pipelined_cg; }

class ResidentCg;

// `resident` may be null.
std::unique_ptr<Krylov> make_krylov(Method method, const System& system, NormWeights weights,
                                    ResidentCg* resident);
std::unique_ptr<Krylov> make_pipelined_cg(const System& system, NormWeights weights);
std::unique_ptr<Krylov> make_merged_cg(const System& system, NormWeights weights);
std::unique_ptr<Krylov> make_minres(const System& system, NormWeights weights);
std::unique_ptr<Krylov> make_bicgstab(const System& system, NormWeights weights);
std::unique_ptr<Krylov> make_gmres(const System& system, NormWeights weights);

// What one iteration reads and writes, a user's operators aside.
Count bytes_per_iteration(Method method, const System& system);

}  // namespace headrace
