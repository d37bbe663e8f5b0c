#include "solve/plan/selection.hpp"

#include <algorithm>
#include <utility>

#include "solve/plan/notes.hpp"
#include "solve/refusals.hpp"

namespace headrace {

Selection::Selection(const System& system, const SolverOptions& options)
    : system_(system),
      request_(request_of(options)),
      cache_(system, options),
      features_{.has_entries = system.entries != nullptr,
                .hosts = system.communicator.hosts(),
                .forecast = Forecast::of(system.communicator, system.rows,
                                         system.entries != nullptr ? system.entries->whole.nonzeros : 0),
                .profile =
                    [this] {
                      if (!profile_)
                        profile_ = system_.entries != nullptr ? profile_of(*system_.entries) : Profile::other;
                      return *profile_;
                    },
                .analyse = [this](const Plan& plan, double most) { return cache_.analyse(plan, most); }} {
  plan();
}

void Selection::read_values() {
  features_.kind = kind_of(system_.entries);
  if (system_.entries == nullptr) return;
  features_.diagonal = system_.entries->diagonal;
  version_ = system_.entries->version;
}

void Selection::plan() {
  // Should anything throw, the next solve starts here again.
  needs_plan_ = true;
  is_proven_ = false;
  fresh_iterations_ = 0;
  profile_.reset();
  notes_.clear();
  read_values();
  if (system_.entries != nullptr) check_suits(*system_.entries, features_, request_);
  const double earlier_seconds = agenda_.earlier_seconds;
  agenda_ = first_agenda(features_, request_);
  agenda_.earlier_seconds = earlier_seconds;
  settle_or_throw();
}

bool Selection::settle(Agenda& agenda) {
  ++choice_;
  while (!agenda.candidates.empty() && !build(agenda.current().precond, agenda.kind))
    agenda.candidates.erase(agenda.candidates.begin());
  return !agenda.candidates.empty();
}

void Selection::settle_or_throw() {
  needs_plan_ = true;
  if (!settle(agenda_)) throw OutOfMemory("out of memory: there is no room for any preconditioner");
  needs_plan_ = false;
}

bool Selection::build(const Plan& plan, MatrixKind kind) {
  try {
    cache_.build(plan, kind);
    return true;
  } catch (const OutOfMemory& error) {
    if (request_.precond) refuse_for_memory(plan, error);
    notes_.push_back(note_on_no_room(plan, error));
  } catch (const InputError& error) {
    if (request_.precond) throw;
    if (!traits_of(plan).is_exact) notes_.push_back(note_on_refusal(plan, error));
  }
  return false;
}

bool Selection::is_on_trial() const {
  return traits_of(attempt().precond).is_diagonal && agenda_.candidates.size() > 1 && !is_proven_;
}

void Selection::prepare(Reuse reuse) {
  if (system_.entries != nullptr && version_ != system_.entries->version) {
    read_values();
    const bool goes_on = !std::exchange(needs_plan_, true) && reuse != Reuse::rebuild &&
                         features_.kind == agenda_.kind &&
                         factory_of(attempt().precond).objection(features_).empty();
    is_from_older_values_ = cache_.follow_values(goes_on ? attempt().precond : Plan(), reuse);
    needs_plan_ = !goes_on || !settle(agenda_);
  }
  if (needs_plan_) plan();
}

bool Selection::gives_way(Pace pace) {
  if (is_from_older_values_) return has_gone_stale(features_, attempt(), pace, fresh_iterations_);
  std::optional<Agenda> next = give_way(features_, agenda_, pace);
  if (!next) return false;
  const Attempt successor = next->candidates[1].attempt;
  if (build(successor.precond, next->kind)) {
    agenda_ = std::move(*next);
    return true;
  }
  std::erase_if(agenda_.candidates, [&](const Candidate& other) { return other.attempt == successor; });
  return false;
}

bool Selection::turn_to_factors(Count iterations) {
  if (is_from_older_values_) return false;
  const Settlement settlement = factors_for_doubt(features_, request_, agenda_, iterations);
  for (const Candidate& candidate : settlement.candidates) {
    const Plan& plan = candidate.attempt.precond;
    if (!factory_of(plan).cost(features_, plan, settlement.most_seconds) || !build(plan, agenda_.kind))
      continue;
    std::vector<Candidate>& candidates = agenda_.candidates;
    std::erase_if(candidates, [&](const Candidate& other) { return other.attempt == candidate.attempt; });
    candidates.insert(candidates.begin() + 1, candidate);
    return true;
  }
  return false;
}

bool Selection::move_on(const Outcome& outcome) {
  const Attempt failed = attempt();
  earlier_iterations_ = outcome.iterations;
  if (std::exchange(is_from_older_values_, false)) {
    cache_.follow_values({}, Reuse::rebuild);
    plan();
    notes_.push_back(note_on_staleness(failed.precond));
    return true;
  }

  has_failed_ = has_failed_ || outcome.ending != Ending::slow;
  // Should a build throw, the next solve starts afresh.
  needs_plan_ = true;
  Agenda next = after_failure(features_, request_, agenda_, outcome.ending);
  bool has_next = settle(next);
  if (!has_next) {
    next = last_resort(features_, request_, next, outcome.ending);
    has_next = settle(next);
  }
  needs_plan_ = false;
  if (!has_next) return false;
  agenda_ = std::move(next);
  const bool is_done_with = outcome.ending != Ending::slow && failed.precond != attempt().precond;
  if (is_done_with && traits_of(failed.precond).is_exact) cache_.drop(failed.precond);
  notes_.push_back(note_on_move(failed, outcome, attempt()));
  return true;
}

bool Selection::release_memory() {
  Communicator& communicator = system_.communicator;
  if (request_.precond || !communicator.any(cache_.holds_levels())) return false;
  // The error may have stopped the parts at different places.
  if (!communicator.is_alone()) {
    start_afresh();
    notes_.clear();
    agenda_.kind = features_.kind;
  }
  is_from_older_values_ = cache_.follow_values({}, Reuse::rebuild);
  agenda_ = short_of_memory(features_, request_, agenda_);
  settle_or_throw();
  notes_.push_back(note_on_release());
  return true;
}

void Selection::start_afresh() {
  cache_.clear();
  read_values();
  needs_plan_ = true;
  is_from_older_values_ = is_proven_ = has_failed_ = false;
  profile_.reset();
  agenda_.earlier_seconds = 0;
  earlier_iterations_ = fresh_iterations_ = 0;
}

void Selection::end_solve(const Outcome& outcome) {
  const bool has_converged = outcome.ending == Ending::converged;
  is_proven_ = is_proven_ || has_converged;
  if (has_converged && !is_from_older_values_)
    fresh_iterations_ = std::max(fresh_iterations_, outcome.iterations - earlier_iterations_);
  // The fault may have been this b's, so the next solve starts from the first choice again.
  needs_plan_ = std::exchange(has_failed_, false) && !has_converged;
  agenda_.earlier_seconds = 0;
  earlier_iterations_ = 0;
}

}  // namespace headrace
