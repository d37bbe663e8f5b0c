#include "solve/refinement.hpp"

#include <algorithm>
#include <cmath>

#include "solve/krylov/cg.hpp"

namespace headrace {
namespace {

// How many runs may gain less than a factor of two.
constexpr int max_weak_runs = 3;
// A residual within this factor of its own rounding is as small as any method would make it.
constexpr double floor_margin = 30;

bool is_finite(const ResidualNorms& norms) {
  return std::isfinite(norms.plain) && std::isfinite(norms.scaled);
}

std::optional<Ending> ending_of(KrylovStop stop) {
  if (stop == KrylovStop::indefinite) return Ending::indefinite;
  if (stop == KrylovStop::diverged) return Ending::diverged;
  if (stop == KrylovStop::overflowed) return Ending::overflowed;
  if (stop == KrylovStop::stalled) return Ending::stalled;
  return std::nullopt;
}

// Puts the residual of the column's x in `r`. A wild guess is dropped for zero.
TrueResidual starting_residual(const System& system, const Tracker& tracker, Column& column, double* r) {
  TrueResidual residual;
  if (column.has_x) residual = column.problem.residual(column.x.data(), r);
  if (!column.has_x || !is_finite(residual.bounds)) {
    system.device.fill_bytes(column.x.data(), 0, column.x.bytes());
    column.problem.copy_b(r);
    residual = {column.problem.b_norms(), column.problem.b_norms()};
  }
  column.has_x = true;
  if (column.outcome.history.empty())
    column.outcome.history.push_back(tracker.relative(residual.norms).plain);
  return residual;
}

void note_residual(const Tracker& tracker, const TrueResidual& residual, Outcome& outcome) {
  outcome.relative = tracker.relative(residual.norms);
  outcome.reached = tracker.reached_by(residual.bounds);
  // With no diagonal to go by, the rounding is unknown.
  outcome.is_at_floor =
      outcome.reached < std::max(floor_margin * tracker.reached_by(residual.rounding), 1e-13) &&
      outcome.reached < 1e-3;
}

class Refinement {
 public:
  Refinement(const Engine& engine, const SolveOptions& options, Column& column)
      : engine_(engine),
        options_(options),
        column_(column),
        outcome_(column.outcome),
        tracker_(column.problem, options, column.outcome),
        method_(make_krylov(engine.method, engine.system, column.problem.weights(), engine.resident)),
        first_iteration_(outcome_.iterations) {}

  void run() {
    residual_ = starting_residual(engine_.system, tracker_, column_, method_->residual());
    std::optional<Ending> ending;
    for (bool is_first = true; !ending && !is_converged(); is_first = false) {
      ending = outcome_.iterations < iteration_limit(options_) ? improve(is_first) : Ending::limit;
    }
    if (ending == Ending::stagnated && column_.problem.strains_range()) ending = Ending::overflowed;
    outcome_.ending = ending && !is_converged() ? *ending : Ending::converged;
    note_residual(tracker_, residual_, outcome_);
  }

 private:
  bool is_converged() const { return tracker_.targets().are_met_by(residual_.bounds); }

  // Leaves x's residual where the next run starts from.
  TrueResidual measure(Buffer<double>& x) { return column_.problem.residual(x.data(), method_->residual()); }

  // One run from the best x. Returns why there should be no other.
  std::optional<Ending> improve(bool is_first) {
    const StopTargets targets = tracker_.start_run(residual_.norms, is_first);
    std::optional<Ending> ending = iterate(targets);
    if (is_cg(engine_.method)) tracker_.note_condition();
    if (ending_of(method_->stop())) replay_to_best(targets);

    Buffer<double>& candidate = method_->solution();
    column_.problem.add_base(column_.x.data(), candidate.data());
    const TrueResidual residual = measure(candidate);
    if (!is_finite(residual.bounds)) return ending.value_or(Ending::overflowed);

    // The last iterate of conjugate gradients has the smallest error in A's norm, even while its residual is
    // larger.
    const bool was_interrupted =
        is_first && is_cg(engine_.method) && (ending == Ending::limit || ending == Ending::monitor);
    const double gain = tracker_.reached_by(residual_.norms) / tracker_.reached_by(residual.norms);
    if (gain > 1 || was_interrupted || tracker_.targets().are_met_by(residual.bounds)) {
      column_.x.swap(candidate);
      residual_ = residual;
    }
    if (!ending && (gain <= 1 || (gain < 2 && ++weak_runs_ == max_weak_runs))) ending = Ending::stagnated;
    return ending;
  }

  std::optional<Ending> iterate(const StopTargets& targets) {
    method_->start(targets);
    while (outcome_.iterations < iteration_limit(options_)) {
      tracker_.add(method_->iterate(tracker_.next_batch()));
      const bool goes_on =
          !options_.monitor || options_.monitor({outcome_.iterations, outcome_.history.back()});
      if (!goes_on) return Ending::monitor;
      if (const auto failure = ending_of(method_->stop())) return failure;
      if (method_->stop() == KrylovStop::reached) return std::nullopt;
      const bool has_room = outcome_.iterations < iteration_limit(options_);
      if (has_room && engine_.is_too_slow &&
          engine_.is_too_slow(outcome_.iterations - first_iteration_, tracker_.iterations_left()))
        return Ending::slow;
    }
    return Ending::limit;
  }

  // A run that broke down may have passed a far better x on its way. It gives the same bits when repeated, so
  // going back there costs time on failure alone, and no memory.
  void replay_to_best(const StopTargets& targets) {
    const bool is_last_sound = method_->stop() != KrylovStop::overflowed || engine_.method == Method::cg;
    if (tracker_.best_iteration() == tracker_.iterations() && is_last_sound) return;
    measure(column_.x);
    method_->start(targets);
    for (Count left = tracker_.best_iteration(); left > 0 && method_->stop() == KrylovStop::running;) {
      left -= std::ssize(method_->iterate(left));
    }
  }

  const Engine& engine_;
  const SolveOptions& options_;
  Column& column_;
  Outcome& outcome_;
  Tracker tracker_;
  std::unique_ptr<Krylov> method_;
  Count first_iteration_;
  // Of the best x.
  TrueResidual residual_;
  int weak_runs_ = 0;
};

}  // namespace

void refine(const Engine& engine, const SolveOptions& options, Column& column) {
  if (!column.problem.is_zero()) return Refinement(engine, options, column).run();
  engine.system.device.fill_bytes(column.x.data(), 0, column.x.bytes());
  column.outcome = {.history = {0}};
}

bool remeasure(const System& system, const SolveOptions& options, Column& column) {
  const Tracker tracker(column.problem, options, column.outcome);
  const Buffer<double> r(system.device, system.rows);
  const TrueResidual residual = starting_residual(system, tracker, column, r.data());
  note_residual(tracker, residual, column.outcome);
  return tracker.targets().are_met_by(residual.bounds);
}

bool run_together(const Engine& engine, const SolveOptions& options, std::span<Column* const> columns) {
  const int count = static_cast<int>(columns.size());
  std::vector<NormWeights> weights;
  for (const Column* column : columns) weights.push_back(column->problem.weights());
  ConjugateGradients cg(engine.system, weights, nullptr);

  std::vector<Tracker> trackers;
  std::vector<StopTargets> targets;
  // A column whose guess will do only keeps the others company.
  std::vector<int> running;
  for (int c = 0; c < count; ++c) {
    Tracker& tracker = trackers.emplace_back(columns[c]->problem, options, columns[c]->outcome);
    const TrueResidual residual = starting_residual(engine.system, tracker, *columns[c], cg.residual(c));
    targets.push_back(tracker.start_run(residual.norms, true));
    if (!tracker.targets().are_met_by(residual.bounds)) running.push_back(c);
  }
  const std::vector<int> started = running;
  if (started.empty()) return true;
  cg.start(targets);

  bool goes_on = true;
  for (bool is_slow = false; goes_on && !is_slow && !running.empty();) {
    const Tracker& slowest = trackers[*std::ranges::max_element(
        running, {}, [&](int c) { return trackers[c].iterations_left(); })];
    if (slowest.iterations() == iteration_limit(options)) break;
    cg.iterate(slowest.next_batch());
    Progress progress = {0, 0};
    for (const int c : running) {
      trackers[c].add(cg.records(c));
      progress = {std::max(progress.iterations, trackers[c].iterations()),
                  std::max(progress.relative_residual, columns[c]->outcome.history.back())};
    }
    std::erase_if(running, [&](int c) { return cg.stop(c) != KrylovStop::running; });
    goes_on = !options.monitor || options.monitor(progress);
    is_slow = goes_on && !running.empty() && engine.is_too_slow &&
              engine.is_too_slow(slowest.iterations(), slowest.iterations_left());
  }

  for (const int c : started) {
    trackers[c].note_condition();
    // A column that broke down starts again alone, where that is looked into.
    if (ending_of(cg.stop(c))) continue;
    columns[c]->problem.add_base(columns[c]->x.data(), cg.solution(c).data());
    columns[c]->x.swap(cg.solution(c));
  }
  return goes_on;
}

}  // namespace headrace
