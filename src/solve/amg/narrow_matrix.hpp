// A level's matrix in single precision, for the cycle's sweeps.
#pragma once

#include "solve/amg/exact_level.hpp"
#include "sparse/block_matrix.hpp"

namespace headrace::amg {

class NarrowMatrix {
 public:
  // Collective. Later calls must be for the same pattern, which for a coarse level outlives this.
  void take_values(const ExactLevel& level);
  void forget_values();

  const SweepOperator& sweeps() const { return *sweeps_; }

 private:
  std::unique_ptr<SweepOperator> sweeps_;
  // What that reads, where no layout or coarsening holds it.
  BlockPattern pattern_;
  Buffer<float> values_;
};

}  // namespace headrace::amg
