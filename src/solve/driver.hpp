// Takes right-hand sides through a solver's attempts until each is solved, or none is left.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "solve/check/verifier.hpp"
#include "solve/krylov/fast_cg/resident.hpp"
#include "solve/plan/selection.hpp"
#include "solve/precond/user_operator.hpp"
#include "solve/refinement.hpp"

namespace headrace {

class Driver {
 public:
  // The system's entries outlive this.
  Driver(const System& system, const SolverOptions& options);
  Driver(Communicator& communicator, std::shared_ptr<const Operator> map, const SolverOptions& options);

  Selection& selection() { return selection_; }
  // `prepare` and `solve` change it in place.
  const System& system() const { return system_; }
  // Since the last call.
  double take_setup_seconds() { return selection_.take_setup_seconds() + verifier_.take_setup_seconds(); }

  void prepare(Reuse reuse = Reuse::automatic);
  // Forgets all that it has built and learnt.
  void start_afresh();
  // After a solve of so many columns ran out of memory. Returns whether one column is worth another try.
  bool recover_memory(Count columns);

  // How many of so many columns the next call of `start_together` should take; 1 where it would gain nothing.
  int columns_at_once(Count left) const;
  // Passes over those that are settled or zero. Returns false where the monitor stopped it.
  bool start_together(const SolveOptions& options, std::span<Column* const> columns);
  void solve(const SolveOptions& options, Column& column);

  // Sets the column's x to M^-1 b.
  void precondition(Column& column) const;

 private:
  System system_of_operator(Communicator& communicator);
  // Whether the attempt is one that resident CG runs.
  bool may_reside() const;
  // Fits the system to the selected attempt.
  Engine engine();
  // And to the stop rule.
  Engine engine_for(const SolveOptions& options);
  void choose_scales(bool wants_row_norms);
  // Forgets what another preconditioner has shown of it.
  void follow_choice(Column& column) const;
  // Starts the method direct from A^-1 b, where the columns have no x yet.
  void substitute(const Engine& ready, const SolveOptions& options, std::span<Column* const> columns) const;
  // Takes the column as far as the selected attempt can.
  void try_attempt(const SolveOptions& options, Column& column);
  // Solves again by factors where an iteration has left its smallest values as noise.
  void recover_far_field(const SolveOptions& options, Column& column);
  // Where the matrix has null vectors, takes them out of x and b, and returns the b that was given.
  std::optional<Buffer<double>> project(Column& column);
  // Judges x by that b again.
  void put_back(const SolveOptions& options, Buffer<double> given_b, Column& column);
  void find_small_inconsistency(const SolveOptions& options, Column& column);

  Device& device_;
  const MatrixPart* matrix_;
  // In place of that.
  std::unique_ptr<UserOperator> user_matrix_;
  RowNames operator_names_;
  Buffer<double> unit_scales_;

  System system_;
  Selection selection_;
  std::optional<ResidentCg> resident_;
  bool is_resident_planned_ = false;
  // Of the values of this version.
  Verifier verifier_;
  Count version_ = 0;
  Count last_choice_ = 0;
};

}  // namespace headrace
