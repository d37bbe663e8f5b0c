// The matrix as multigrid needs it: node by node, and with constants near its null space. All of it is
// collective.
#pragma once

#include "distributed/joined_rows.hpp"
#include "solve/amg/exact_level.hpp"
#include "solve/amg/grouping/arrangement.hpp"
#include "solve/amg/nodes.hpp"

namespace headrace::amg {

class FinestLevel {
 public:
  // The matrix's present values, with what holds them.
  struct Values {
    RowReader reader;
    BlockMatrix copy;
    ExactLevel level;
  };

  // The matrix outlives this.
  FinestLevel(const MatrixPart& matrix, const Nodes& nodes, bool is_symmetric);

  // `scale` is the ExactLevel's.
  Values read(double scale) const;
  // Finds the joints and marks them there, or else a better basis for the unknowns. Returns whether the level
  // has to be read again for it. Later readings have both.
  bool survey(ExactLevel& level);

  int block() const { return block_; }
  Count rows() const { return arrangement_ ? arrangement_->rows.size() : matrix_.rows; }
  // Whether the matrix is real and symmetric, with a diagonal of one sign.
  bool may_be_definite() const;
  bool is_rearranged() const { return arrangement_.has_value(); }

  // For each of the solver's rows, the level's; null where they are the same.
  const Index* level_rows() const;
  // For each of the level's rows, the user's, or -1 in the place of an unknown that was eliminated; null
  // where they are the same.
  const Index* user_rows() const;
  bool has_joints() const { return !joints_.empty(); }
  bool has_basis() const { return has_basis_; }
  // As basis.hpp has it.
  const double* basis() const { return basis_.data(); }
  // With a basis, the inverse of `level_rows`, and -1 as in `user_rows`.
  const Index* solver_rows() const { return solver_rows_.data(); }
  // Whether that basis undoes a scaling of the user's.
  bool is_rescaled() const { return is_rescaled_; }

 private:
  const MatrixPart& matrix_;
  bool is_symmetric_;
  std::optional<Arrangement> arrangement_;
  int block_;
  bool is_block_given_;
  // Where the layout does not keep a node's unknowns in one block, the level is a copy in the user's order or
  // the arrangement's.
  bool reads_layout_;
  Buffer<Index> arranged_rows_;
  std::optional<NodeCoupling> coupling_;
  Buffer<Index> joints_;
  Buffer<double> basis_;
  Buffer<Index> solver_rows_;
  // A part without rows has empty arrays all the same.
  bool has_basis_ = false;
  bool is_rescaled_ = false;
};

}  // namespace headrace::amg
