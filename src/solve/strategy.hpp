// Holds a solver's method and preconditioner, and moves on to another where they fail or prove slow.
//
// An attempt gives way once it has run for a share of what another is forecast to cost, and is forecast to
// need more than that yet. It stays a candidate, at a price that at least doubles each time. So a wrong
// choice wastes a bounded share of the time.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "solve/attempts.hpp"
#include "solve/forecast.hpp"
#include "solve/outcome.hpp"
#include "solve/preconditioners.hpp"
#include "solve/profile.hpp"

namespace headrace {

class Strategy {
 public:
  // `matrix` is null for a user's operator, and otherwise outlives this. Builds the first preconditioner.
  Strategy(Communicator& communicator, const MatrixPart* matrix, Count rows, const SolverOptions& options);

  Attempt attempt() const { return candidates_.front().attempt; }
  // Null where the attempt's preconditioner is diagonal or the user's.
  const Preconditioning* preconditioner() const { return built_.find(attempt().precond); }
  // Null unless that is the attempt's preconditioner.
  const amg::Multigrid* multigrid() const {
    return attempt().precond == Preconditioner::amg ? built_.multigrid() : nullptr;
  }
  bool has_exact_factors() const { return attempt().is_direct() && !built_.is_from_older_values(); }
  // Changes whenever the preconditioner may have.
  Count choice() const { return choice_; }
  // Whether a first solve is still needed to show if Jacobi will do.
  bool is_on_trial() const {
    return attempt().precond == Preconditioner::jacobi && candidates_.size() > 1 && !is_proven_;
  }

  // Before a solve. Follows values that were replaced since the last.
  void prepare(Reuse reuse);
  // Whether the running attempt should end in favour of another, which is then ready.
  bool gives_way(Count iterations, double iterations_left);
  // The same for exact factors, which can settle what an iteration leaves in doubt.
  bool turn_to_factors(Count iterations);
  // After an attempt that did not converge. Returns whether there is another.
  bool move_on(const Outcome& outcome);
  // After a solve ran out of memory. Returns whether it let go of a preconditioner.
  bool lighten();
  void end_solve(const Outcome& outcome);
  // The next `prepare` chooses and builds anew.
  void start_afresh();

  // Empty where there is none.
  std::string advice(const Outcome& outcome) const;
  // Why the attempt is not the first choice.
  const std::vector<std::string>& notes() const { return notes_; }
  // Since the last call.
  double take_setup_seconds() { return built_.take_seconds(); }

 private:
  struct Candidate {
    Attempt attempt;
    // Of the rest of a solve, as forecast when it gave way.
    std::optional<double> seconds;
  };

  void plan();
  void list(MatrixKind kind);
  // Drops candidates from the front until one can be built. Returns whether one is left.
  bool settle();
  // Returns false where an automatic choice cannot be built; throws where the user's cannot.
  bool build(Preconditioner precond);
  bool is_automatic() const { return asked_.precond == Preconditioner::automatic; }
  bool may_correct_jacobi();
  double iteration_seconds() const;
  // Of a solve by another candidate, where the time spent makes it worth a thought; otherwise infinite.
  double price_of(const Candidate& other, double spent, double left);
  Profile profile();
  void note_move(Attempt failed, const Outcome& outcome);

  Communicator& communicator_;
  const MatrixPart* matrix_;
  Attempt asked_;
  Forecast forecast_;
  Preconditioners built_;
  Count version_ = 0;
  Count choice_ = 0;
  // As its entries, or the iterations, have shown.
  MatrixKind kind_ = MatrixKind::definite;
  // The current one is first.
  std::deque<Candidate> candidates_;
  std::vector<std::string> notes_;
  std::optional<Profile> profile_;
  bool needs_plan_ = false;
  bool is_proven_ = false;

  // In this solve: whether an attempt has failed, and the forecast cost of those that gave way.
  bool has_failed_ = false;
  double earlier_seconds_ = 0;
  Count earlier_iterations_ = 0;
  // The most that a preconditioner needed on the values that it was built from.
  Count fresh_iterations_ = 0;
};

}  // namespace headrace
