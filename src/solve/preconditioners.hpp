// The preconditioners that a solver has built, and what becomes of them when the values change.
#pragma once

#include <memory>

#include "solve/amg/multigrid.hpp"
#include "solve/direct/direct.hpp"

namespace headrace {

class Preconditioners {
 public:
  // `matrix` may be null where nothing will be built. An automatic choice allows smaller factors than the
  // user's.
  Preconditioners(const MatrixPart* matrix, amg::Nodes nodes, bool is_automatic)
      : matrix_(matrix), nodes_(std::move(nodes)), is_automatic_(is_automatic) {}

  // Null where it is not built, or needs no building.
  const Preconditioning* find(Preconditioner precond) const;
  // Unless it is built already. Throws InputError where the matrix does not allow it.
  void build(Preconditioner precond, bool is_symmetric);
  // Where that pays and there is room, `find` then has something for jacobi.
  void correct_jacobi();
  // Orders the matrix for cholesky or lu. Returns whether factors() would fit, and take no longer than this.
  bool can_factor(Preconditioner precond, double most_seconds);
  const direct::Factorisation& factors() const { return *factors_; }
  const amg::Multigrid* multigrid() const { return multigrid_.get(); }

  // Drops all but `kept`, which may need `build` afterwards.
  void follow_values(Preconditioner kept, Reuse reuse);
  void forget();
  bool is_from_older_values() const { return is_from_older_values_; }

  // Spent on all of that since the last call.
  double take_seconds() { return std::exchange(seconds_, 0); }

 private:
  void factor();

  const MatrixPart* matrix_;
  amg::Nodes nodes_;
  bool is_automatic_;
  std::unique_ptr<Preconditioning> corrected_jacobi_;
  std::unique_ptr<amg::Multigrid> multigrid_;
  std::unique_ptr<direct::Factorisation> factors_;
  bool is_from_older_values_ = false;
  double seconds_ = 0;
};

}  // namespace headrace
