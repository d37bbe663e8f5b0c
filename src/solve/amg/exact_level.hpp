// One level's matrix in double precision, as the set-up hands it on. The cycle keeps none of it.
#pragma once

#include <memory>

#include "distributed/halo.hpp"
#include "sparse/operator.hpp"

namespace headrace::amg {

struct ExactLevel {
  // Across parts, plain rows with the ghosts' blocks last.
  NodeRows a;
  std::shared_ptr<const Halo> halo;
  bool is_symmetric;
  // A power of two that brings the values within the range of single precision.
  double scale;
  // On the finest level, the layout of the part's own columns, if the rows are in its order. It may have a
  // quicker form for the cycle.
  const StoredMatrix* stored = nullptr;
  // On the others, what `a` reads; and for each row, the weight of the finest level's diagonal that it stands
  // for.
  Buffer<double> values;
  Buffer<double> masses;
  // On the finest level, as find_joints gives them, or null. No motion of a solid fits a joint, so it
  // passes to the next level as it is.
  const Index* joints = nullptr;

  Device& device() const { return halo->device(); }
  Communicator& communicator() const { return halo->communicator(); }
};

}  // namespace headrace::amg
