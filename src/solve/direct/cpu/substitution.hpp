// Forward and back substitution on the CPU.
#pragma once

#include "solve/direct/cpu/front.hpp"
#include "solve/direct/cpu/schedule.hpp"

namespace headrace::direct {

class Substitution {
 public:
  // Both outlive this.
  Substitution(Device& cpu, const Symbolic& symbolic);

  // As Factors::solve. It computes in double precision, whatever the factors' is.
  template <class Scalar>
  void solve(std::span<const Front<Scalar>> fronts, bool conjugates, double* b, double* x, int width,
             bool transposes) const;

 private:
  template <class Scalar, class Value>
  friend class Sweeps;

  Device& device_;
  const Symbolic& symbolic_;
  Schedule schedule_;
  Handover handover_;
  // Of what leaves each task, in one array.
  std::vector<Count> leaving_starts_;
};

}  // namespace headrace::direct
