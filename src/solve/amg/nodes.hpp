// What multigrid needs to know of the mesh: how many unknowns a node has, and the vectors that A nearly
// annihilates.
#pragma once

#include <string>

#include "distributed/matrix_part.hpp"
#include "headrace/solver.hpp"
#include "solve/amg/prolongator.hpp"

namespace headrace::amg {

class Nodes {
 public:
  Nodes() = default;
  // Copies what the options give. They are a PartOptions'. This and the next two are collective.
  Nodes(Communicator& parts, const RowNames& names, Count rows, const SolverOptions& options);

  // As given, or else as the matrix has found.
  int block(const MatrixPart& matrix) const;
  // In the order of `user_rows`.
  NearNull near_null(Communicator& parts, int block, const Index* user_rows) const;

  bool has_coordinates() const { return has_coordinates_; }
  // Whether such nodes have rigid-body modes: those of a solid in the plane or in space, or of a shell or a
  // frame.
  static bool has_rotations(int block, int dimensions) {
    return dimensions > 1 && (block == dimensions || (block == 6 && dimensions == 3));
  }

 private:
  Count rows_ = 0;
  // For each of the user's numbers.
  int doubles_ = 1;
  int block_ = 0;
  int dimensions_ = 0;
  // A part without rows has empty arrays all the same.
  bool has_coordinates_ = false;
  int vector_count_ = 0;
  Buffer<double> coordinates_;
  Buffer<double> vectors_;
};

}  // namespace headrace::amg
