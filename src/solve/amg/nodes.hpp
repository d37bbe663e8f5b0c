// What the user has said of the mesh: how many unknowns a node has, where the nodes are, and the vectors that
// A nearly annihilates.
#pragma once

#include <string>

#include "distributed/matrix_part.hpp"
#include "headrace/solver.hpp"
#include "solve/amg/modes/rigid_modes.hpp"

namespace headrace::amg {

class Nodes {
 public:
  Nodes() = default;
  // Copies what the options give. They are a PartOptions'. This and the next three are collective.
  Nodes(Communicator& parts, const RowNames& names, Count rows, const SolverOptions& options);

  // As given, or else as the matrix has found.
  int block(const MatrixPart& matrix) const;
  // For a level whose rows are the user's as FinestLevel::user_rows says. Each is empty where it was not
  // given, and the points also where such nodes have no rotations.
  NearNull vectors(const ExactLevel& level, const Index* user_rows) const;
  std::optional<Points> points(const ExactLevel& level, const Index* user_rows, bool is_rearranged) const;

  // Or 0.
  int given_block() const { return block_; }
  bool has_vectors() const { return vector_count_ > 0; }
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
