// One field's own matrix with a preconditioner, between multivectors of the whole system.
#pragma once

#include "solve/precond/catalog.hpp"

namespace headrace::coupled {

class FieldSolver {
 public:
  // `rows` has the solver's row for each of its own. The first takes multigrid.
  FieldSolver(Communicator& alone, const CsrArrays& a, Buffer<Index> rows, const Plan& multigrid = {"amg"});
  FieldSolver(Device& device, Buffer<double> inverse_diagonal, Buffer<Index> rows);
  FieldSolver(const FieldSolver&) = delete;
  FieldSolver& operator=(const FieldSolver&) = delete;

  // Queues, in the field's rows of z, A^-1 (own_weight r + weights x). The weights' columns are the solver's
  // rows, and they may have no rows at all.
  void solve(const double* r, double own_weight, const CsrArrays& weights, const double* x, double* z,
             int width) const;

  Count rows() const { return rows_.size(); }
  std::size_t bytes() const { return (inverse_ ? inverse_->bytes() : 0) + 5 * rows_.size() * sizeof(double); }
  // For people.
  std::string detail() const;

 private:
  Device& device_;
  Buffer<Index> rows_;
  Buffer<double> inverse_diagonal_;
  std::unique_ptr<MatrixPart> matrix_;
  std::optional<System> system_;
  amg::Nodes nodes_;
  std::unique_ptr<ApproximateInverse> inverse_;
};

}  // namespace headrace::coupled
