#include "solve/strategy.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "solve/krylov/krylov.hpp"
#include "solve/refusals.hpp"

namespace headrace {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

// An attempt runs for enough iterations to show its rate, and for this share of another's price. A
// factorisation cannot be given up halfway, so it waits for longer.
constexpr Count least_iterations = 16;
constexpr double share_before_iterating = 0.25;
constexpr double share_before_factoring = 0.7;
// A forecast from a plateau is cut to this many times the iterations so far.
constexpr double longest_forecast = 16;
// The default rule takes Jacobi's iterations this much further, and multigrid's on a mesh no further.
constexpr double checked_jacobi_price = 1.6;
// Jacobi's price, where it was passed over, in solves of the easiest mesh of that size.
constexpr double untried_jacobi_price = 10;
// Multigrid's, in solves of a mesh, where the matrix does not look like one.
constexpr double doubtful_multigrid_price = 5;
constexpr double direct_iterations = 3;
// Factors may take this many times the iterations so far to settle a doubt, or this many seconds.
constexpr double doubt_share = 10;
constexpr double doubt_seconds = 0.2;

// A preconditioner from older values may need this many times its first iterations, or if it never ran, of
// these.
constexpr double tolerated_slowing = 1.5;
constexpr Count unmeasured_iterations = 100;
// A compact solid needs about 50 iterations without its rotations, and a slender one far more.
constexpr Count iterations_worth_advice = 80;

std::string name_of(Attempt attempt) {
  return fmt::format("{} with {}", to_string(attempt.method), to_string(attempt.precond));
}

std::string_view failure_of(Ending ending) {
  if (ending == Ending::slow) return "was converging slowly";
  if (ending == Ending::ill_conditioned) return "could not show x to be accurate";
  if (ending == Ending::indefinite) return "found the matrix indefinite";
  return ending == Ending::stagnated || ending == Ending::stalled ? "stopped converging" : "broke down";
}

}  // namespace

Strategy::Strategy(Communicator& communicator, const MatrixPart* matrix, Count rows,
                   const SolverOptions& options)
    : communicator_(communicator),
      matrix_(matrix),
      asked_{options.method, options.custom_precond ? Preconditioner::custom : options.precond},
      forecast_(communicator, rows, matrix != nullptr ? matrix->whole.nonzeros : 0),
      built_(matrix, amg::Nodes(communicator, matrix != nullptr ? matrix->names : RowNames(), rows, options),
             is_automatic()),
      version_(matrix != nullptr ? matrix->version : 0) {
  plan();
}

void Strategy::list(MatrixKind kind) {
  kind_ = kind;
  candidates_.clear();
  // Between hosts a reduction's latency outweighs the further passes. An exact factor needs too few
  // iterations for that, and a user's preconditioner may be too far from linear.
  const bool pipelines = asked_.method == Method::automatic && communicator_.hosts() > 1;
  for (Attempt attempt : list_attempts(matrix_, kind, asked_)) {
    if (pipelines && attempt.method == Method::cg && !attempt.is_direct() &&
        attempt.precond != Preconditioner::custom)
      attempt.method = Method::pipelined_cg;
    candidates_.push_back({attempt});
  }
}

void Strategy::plan() {
  needs_plan_ = true;
  is_proven_ = false;
  profile_.reset();
  fresh_iterations_ = 0;
  notes_.clear();
  if (matrix_ != nullptr) check_suits(*matrix_, kind_of(matrix_), asked_);
  list(kind_of(matrix_));
  const bool may_skip_jacobi = candidates_.size() > 1 &&
                               candidates_[1].attempt.precond == Preconditioner::amg &&
                               attempt().precond == Preconditioner::jacobi;
  if (may_skip_jacobi && checked_jacobi_price * forecast_.jacobi_on_mesh() > forecast_.multigrid() &&
      profile() == Profile::mesh) {
    std::ranges::rotate(candidates_, candidates_.begin() + 1);
  }
  settle();
  needs_plan_ = false;
}

bool Strategy::settle() {
  ++choice_;
  while (!candidates_.empty() && !build(attempt().precond)) candidates_.pop_front();
  return !candidates_.empty();
}

// The correction adds a reduction, which pipelining is there to avoid.
bool Strategy::may_correct_jacobi() {
  return is_automatic() && attempt().method == Method::cg && forecast_.is_bound_by_memory() &&
         profile() == Profile::random_graph;
}

bool Strategy::build(Preconditioner precond) {
  if (precond == Preconditioner::jacobi && may_correct_jacobi()) built_.correct_jacobi();
  try {
    built_.build(precond, kind_ != MatrixKind::unsymmetric);
    return true;
  } catch (const OutOfMemory& error) {
    if (!is_automatic()) refuse_for_memory(precond, error);
    notes_.push_back(
        fmt::format("there is no room for the preconditioner {} ({})", to_string(precond), error.what()));
  } catch (const InputError& error) {
    if (!is_automatic()) throw;
    if (precond == Preconditioner::amg)
      notes_.push_back(fmt::format("the preconditioner amg was passed over: {}", error.what()));
  }
  return false;
}

void Strategy::prepare(Reuse reuse) {
  if (matrix_ != nullptr && std::exchange(version_, matrix_->version) != matrix_->version) {
    const bool goes_on = !std::exchange(needs_plan_, true) && reuse != Reuse::rebuild &&
                         kind_of(matrix_) == kind_ &&
                         (!matrix_->diagonal.zero || attempt().precond != Preconditioner::amg);
    built_.follow_values(goes_on ? attempt().precond : Preconditioner::none, reuse);
    needs_plan_ = !goes_on || !settle();
  }
  if (needs_plan_) plan();
}

double Strategy::iteration_seconds() const {
  const double seconds = attempt().is_direct()                      ? built_.factors().solve_seconds()
                         : attempt().precond == Preconditioner::amg ? forecast_.multigrid_iteration()
                                                                    : forecast_.jacobi_iteration();
  // The other methods have more steps, and no persistent kernel.
  return is_cg(attempt().method) ? seconds : 3 * seconds;
}

Profile Strategy::profile() {
  if (!profile_) profile_ = profile_of(*matrix_);
  return *profile_;
}

double Strategy::price_of(const Candidate& other, double spent, double left) {
  const Preconditioner precond = other.attempt.precond;
  if (precond == attempt().precond) return never;
  if (!other.attempt.is_direct() || other.seconds) {
    const bool is_new_multigrid = precond == Preconditioner::amg && !other.seconds;
    double price = other.seconds.value_or(
        is_new_multigrid ? forecast_.multigrid() : untried_jacobi_price * forecast_.jacobi_on_mesh());
    if (is_new_multigrid && spent >= share_before_iterating * price && profile() != Profile::mesh)
      price *= doubtful_multigrid_price;
    return spent >= share_before_iterating * price ? price : never;
  }
  // The factors take at least as long again as the analysis.
  const double allowed = std::min((earlier_seconds_ + spent) / share_before_factoring, left);
  if (2 * forecast_.direct_analysis() > allowed || !built_.can_factor(precond, allowed)) return never;
  return built_.factors().factor_seconds() + direct_iterations * built_.factors().solve_seconds();
}

bool Strategy::gives_way(Count iterations, double iterations_left) {
  if (iterations < least_iterations) return false;
  const double spent = iteration_seconds() * iterations;
  const double left = iteration_seconds() * std::min(iterations_left, longest_forecast * iterations);
  if (built_.is_from_older_values()) {
    const double usual = fresh_iterations_ > 0 ? fresh_iterations_ : unmeasured_iterations;
    // Early forecasts are too gloomy to go by.
    return iterations >= usual && iterations + iterations_left > tolerated_slowing * usual &&
           left > (attempt().is_direct() ? built_.factors().factor_seconds() : forecast_.multigrid());
  }

  auto chosen = candidates_.end();
  double price = left;
  for (auto other = candidates_.begin() + 1; other != candidates_.end(); ++other) {
    try {
      const double own = price_of(*other, spent, left);
      if (own >= price) continue;
      chosen = other;
      price = own;
    } catch (const OutOfMemory&) {
      // With no room to look into it, there is none to build it.
      other->seconds = never;
    }
  }
  if (chosen == candidates_.end()) return false;
  if (!build(chosen->attempt.precond)) {
    candidates_.erase(chosen);
    return false;
  }
  candidates_.front().seconds = std::max(left, 2 * price);
  earlier_seconds_ +=
      spent +
      (chosen->attempt.precond == Preconditioner::amg && !chosen->seconds ? forecast_.multigrid_setup() : 0);
  std::rotate(candidates_.begin() + 1, chosen, chosen + 1);
  return true;
}

bool Strategy::turn_to_factors(Count iterations) {
  if (!is_automatic() || matrix_ == nullptr || built_.is_from_older_values()) return false;
  const double allowed =
      std::max(doubt_seconds, doubt_share * (earlier_seconds_ + iteration_seconds() * iterations));
  if (2 * forecast_.direct_analysis() > allowed) return false;
  std::deque<Candidate> direct;
  std::ranges::copy_if(candidates_, std::back_inserter(direct),
                       [](const Candidate& candidate) { return candidate.attempt.is_direct(); });
  // Rounding can deny a definite matrix its Cholesky factor.
  const Attempt lu = {Method::gmres, Preconditioner::lu};
  if (asked_.method == Method::automatic && (direct.empty() || direct.back().attempt != lu))
    direct.push_back({lu});
  for (const Candidate& candidate : direct) {
    try {
      if (!built_.can_factor(candidate.attempt.precond, allowed) || !build(candidate.attempt.precond))
        continue;
    } catch (const OutOfMemory&) {
      return false;
    }
    std::erase_if(candidates_, [&](const Candidate& other) { return other.attempt == candidate.attempt; });
    candidates_.insert(candidates_.begin() + 1, candidate);
    return true;
  }
  return false;
}

bool Strategy::move_on(const Outcome& outcome) {
  const Attempt failed = attempt();
  earlier_iterations_ = outcome.iterations;
  if (built_.is_from_older_values()) {
    built_.follow_values(Preconditioner::none, Reuse::rebuild);
    plan();
    notes_.push_back(fmt::format("the preconditioner {} no longer suited the values, and was chosen anew",
                                 to_string(failed.precond)));
    return true;
  }

  const bool may_have_drifted = outcome.ending != Ending::slow && outcome.ending != Ending::indefinite;
  if (failed.method == Method::pipelined_cg && asked_.method == Method::automatic && may_have_drifted) {
    for (Candidate& candidate : candidates_) {
      if (is_cg(candidate.attempt.method)) candidate.attempt.method = Method::cg;
    }
    note_move(failed, outcome);
    return true;
  }

  const std::deque<Candidate> before = candidates_;
  if (outcome.ending == Ending::slow) candidates_.push_back(candidates_.front());
  candidates_.pop_front();
  has_failed_ = has_failed_ || outcome.ending != Ending::slow;
  // Multigrid works in single precision, so its word alone does not settle that a matrix is indefinite.
  const bool is_shown_indefinite = outcome.ending == Ending::indefinite && is_cg(failed.method) &&
                                   (failed.precond != Preconditioner::amg || candidates_.empty());
  if (is_shown_indefinite) candidates_.clear();
  if (is_shown_indefinite && asked_.method == Method::automatic) list(MatrixKind::indefinite);
  // Should a build throw, the next solve starts afresh.
  needs_plan_ = true;
  bool has_next = settle();
  // A positive diagonal may have been all that was definite about it.
  if (!has_next && kind_ == MatrixKind::definite && asked_.method == Method::automatic && is_automatic() &&
      outcome.ending != Ending::ill_conditioned) {
    list(MatrixKind::indefinite);
    has_next = settle();
  }
  needs_plan_ = false;
  if (!has_next) {
    candidates_ = before;
    return false;
  }
  note_move(failed, outcome);
  return true;
}

void Strategy::note_move(Attempt failed, const Outcome& outcome) {
  notes_.push_back(fmt::format("{} {} at iteration {}; went on by {}", name_of(failed),
                               failure_of(outcome.ending), outcome.iterations, name_of(attempt())));
}

std::string Strategy::advice(const Outcome& outcome) const {
  const amg::Multigrid* multigrid = this->multigrid();
  if (multigrid == nullptr) return "";
  if (multigrid->ignores_coordinates()) {
    return fmt::format(
        "the coordinates were not used: a node has {} unknown{}, and only nodes with 2 in a plane, or 3 or 6 "
        "in space, have rigid-body modes",
        multigrid->block(), multigrid->block() == 1 ? "" : "s");
  }
  const bool was_slow = outcome.iterations >= iterations_worth_advice &&
                        (outcome.ending == Ending::converged || outcome.ending == Ending::limit);
  if (!was_slow || !multigrid->lacks_rotations()) return "";
  return "if this is a structure, its nodes' coordinates would cut the iterations several times over";
}

bool Strategy::lighten() {
  if (!is_automatic() || !communicator_.any(built_.find(Preconditioner::amg) != nullptr)) return false;
  if (!communicator_.is_alone()) {
    start_afresh();
    notes_.clear();
    needs_plan_ = false;
    kind_ = kind_of(matrix_);
  }
  ++choice_;
  built_.follow_values(Preconditioner::none, Reuse::rebuild);
  list(kind_);
  std::erase_if(candidates_,
                [](const Candidate& candidate) { return candidate.attempt.precond == Preconditioner::amg; });
  notes_.emplace_back("there is no room for both the preconditioner amg and the vectors");
  return true;
}

void Strategy::start_afresh() {
  built_.forget();
  version_ = matrix_ != nullptr ? matrix_->version : 0;
  needs_plan_ = true;
  is_proven_ = has_failed_ = false;
  profile_.reset();
  earlier_seconds_ = 0;
  earlier_iterations_ = fresh_iterations_ = 0;
}

void Strategy::end_solve(const Outcome& outcome) {
  const bool has_converged = outcome.ending == Ending::converged;
  is_proven_ = is_proven_ || has_converged;
  if (has_converged && !built_.is_from_older_values())
    fresh_iterations_ = std::max(fresh_iterations_, outcome.iterations - earlier_iterations_);
  // The fault may have been this b's, so the next solve starts from the first choice again.
  needs_plan_ = std::exchange(has_failed_, false) && !has_converged;
  earlier_seconds_ = 0;
  earlier_iterations_ = 0;
}

}  // namespace headrace
