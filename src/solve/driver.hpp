// Takes right-hand sides through a solver's attempts until each is solved, or none is left.
#pragma once

#include <optional>

#include "solve/check/verifier.hpp"
#include "solve/krylov/resident_cg.hpp"
#include "solve/refinement.hpp"
#include "solve/strategy.hpp"
#include "solve/user_operator.hpp"

namespace headrace {

class Driver {
 public:
  // One of `matrix` and `map` is null. A matrix outlives this.
  Driver(Communicator& communicator, const MatrixPart* matrix, std::shared_ptr<const Operator> map,
         const SolverOptions& options);

  Strategy& strategy() { return strategy_; }
  // `prepare` and `solve` change it in place.
  const System& system() const { return system_; }

  // Since the last call.
  double take_setup_seconds() { return strategy_.take_setup_seconds() + verifier_.take_setup_seconds(); }

  void prepare(Reuse reuse = Reuse::automatic);
  // Forgets all that it has built and learnt.
  void start_afresh();
  // How many columns the next call of `start_together` may take, or 1 where it would gain nothing.
  int columns_at_once() const;
  // Returns false where the monitor stopped it.
  bool start_together(const SolveOptions& options, std::span<Column* const> columns);
  void solve(const SolveOptions& options, Column& column);

  // Sets the column's x to M^-1 b.
  void precondition(Column& column) const;

 private:
  // Fits the system to the strategy's attempt.
  Engine engine();
  void choose_scales(bool wants_row_norms);
  // Takes the column as far as the strategy's attempt can. Returns the count of iterations before it.
  Count try_attempt(const SolveOptions& options, Column& column);
  // Where the matrix has null vectors, takes them out of x and b, and returns the b that was given.
  std::optional<Buffer<double>> project(Column& column);
  // Judges x by that b again.
  void put_back(const SolveOptions& options, Buffer<double> given_b, Column& column);
  void find_small_inconsistency(const SolveOptions& options, Column& column);

  Device& device_;
  const MatrixPart* matrix_;
  Count rows_;
  RowOrder user_order_;
  std::unique_ptr<UserOperator> user_matrix_;
  std::optional<UserOperator> user_precond_;
  Buffer<double> unit_scales_;
  RowNames operator_names_;
  Strategy strategy_;
  System system_;
  std::optional<ResidentCg> resident_;
  bool is_resident_planned_ = false;
  // Of the values of this version.
  Verifier verifier_;
  Count version_ = 0;
  Count last_choice_ = 0;
};

}  // namespace headrace
