// The preconditioners that a solver has built, and what becomes of them when the values change. All of it is
// collective, and no part keeps what another has failed to build.
#pragma once

#include <utility>
#include <vector>

#include "solve/precond/catalog.hpp"

namespace headrace {

class PreconditionerCache {
 public:
  // The system outlives this.
  PreconditionerCache(const System& system, const SolverOptions& options);

  // Null where it is not ready.
  const ApproximateInverse* find(const Plan& plan) const;
  bool holds_levels() const;
  std::span<const int> fields() const { return fields_; }

  // Unless it is ready already. Throws InputError where the matrix does not allow it.
  void build(const Plan& plan, MatrixKind kind);
  // As Features::analyse.
  std::optional<Cost> analyse(const Plan& plan, double most_seconds);

  // Keeps only what does not depend on the values, and what `reuse` leaves of `kept`. Returns whether that is
  // still ready, and so from older values.
  bool follow_values(const Plan& kept, Reuse reuse);
  void drop(const Plan& plan);
  void clear();

  // Spent on all of that since the last call.
  double take_seconds() { return std::exchange(seconds_, 0); }

 private:
  struct Entry {
    Plan plan;
    std::unique_ptr<ApproximateInverse> built;
  };

  // Calls body(built) for the plan's preconditioner, which it makes if need be.
  void work_on(const Plan& plan, MatrixKind kind, const std::function<void(ApproximateInverse&)>& body);

  const System& system_;
  amg::Nodes nodes_;
  std::shared_ptr<const Operator> custom_;
  std::vector<int> fields_;
  std::vector<Entry> entries_;
  // Those whose analysis alone ran out of memory.
  std::vector<Plan> too_large_;
  double seconds_ = 0;
};

}  // namespace headrace
