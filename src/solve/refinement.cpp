#include "solve/refinement.hpp"

#include <algorithm>
#include <cmath>

namespace headrace {
namespace {

// How many runs may gain less than a factor of two.
constexpr int max_weak_runs = 3;
// A residual within this factor of its own rounding is as small as any method would make it.
constexpr double floor_margin = 30;
constexpr double single_roundoff = 0x1p-24;

class Refinement {
 public:
  Refinement(const Engine& engine, const SolveOptions& options, Column& column)
      : engine_(engine),
        options_(options),
        column_(column),
        outcome_(column.outcome),
        run_(engine, options, column.problem, column.outcome),
        tracker_(run_.tracker()) {}

  std::optional<Residual> run() {
    residual_ = starting_residual(engine_.system, tracker_, column_, run_.residual());
    std::optional<Ending> ending;
    for (bool is_first = true; !ending && !is_converged(); is_first = false) {
      ending = outcome_.iterations < iteration_limit(options_) ? improve(is_first) : Ending::limit;
    }
    if (ending == Ending::stagnated && column_.problem.strains_range()) ending = Ending::overflowed;
    outcome_.ending = ending && !is_converged() ? *ending : Ending::converged;
    note_residual(tracker_, residual_, outcome_);
    if (!is_converged() || options_.stop != StopRule::accurate) return std::nullopt;
    return Residual{Buffer<double>::copy_of(engine_.system.device, run_.residual(), engine_.system.rows),
                    residual_};
  }

 private:
  bool is_converged() const { return tracker_.targets().are_met_by(residual_.bounds); }

  // Leaves x's residual where the next run starts from.
  TrueResidual measure(Buffer<double>& x) { return column_.problem.residual(x.data(), run_.residual()); }

  // One run from the best x. Returns why there should be no other.
  std::optional<Ending> improve(bool is_first) {
    std::optional<Ending> ending = run_.iterate(residual_.norms, is_first);
    if (run_.has_passed_its_best()) {
      measure(column_.x);
      run_.replay();
    }

    Buffer<double>& candidate = run_.solution();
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
    // From the floor, the rule `accurate` goes on by a precise residual.
    const bool hands_over = options_.stop == StopRule::accurate && is_rounding(tracker_, residual);
    if (!ending && (hands_over || gain <= 1 || (gain < 2 && ++weak_runs_ == max_weak_runs)))
      ending = Ending::stagnated;
    return ending;
  }

  const Engine& engine_;
  const SolveOptions& options_;
  Column& column_;
  Outcome& outcome_;
  Run run_;
  const Tracker& tracker_;
  // Of the best x.
  TrueResidual residual_;
  int weak_runs_ = 0;
};

}  // namespace

TrueResidual starting_residual(const System& system, const Tracker& tracker, Column& column, double* r,
                               bool has_product) {
  TrueResidual residual;
  if (column.has_x) {
    if (!has_product) system.matrix.apply({column.x.data(), r});
    residual = column.problem.residual_from_product(column.x.data(), r);
  }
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

bool is_rounding(const Tracker& tracker, const TrueResidual& residual) {
  return tracker.reached_by(residual.bounds) < floor_margin * tracker.reached_by(residual.rounding);
}

void note_residual(const Tracker& tracker, const TrueResidual& residual, Outcome& outcome) {
  outcome.relative = tracker.relative(residual.norms);
  outcome.reached = tracker.reached_by(residual.bounds);
  outcome.meets_atol = residual.bounds.plain <= tracker.targets().absolute && tracker.targets().absolute > 0;
  // With no diagonal to go by, the rounding is unknown.
  outcome.is_at_floor = (is_rounding(tracker, residual) || outcome.reached < 1e-13) && outcome.reached < 1e-3;
}

std::optional<Residual> refine(const Engine& engine, const SolveOptions& options, Column& column) {
  if (!column.problem.is_zero()) return Refinement(engine, options, column).run();
  engine.system.device.fill_bytes(column.x.data(), 0, column.x.bytes());
  column.outcome = {.history = {0}};
  return std::nullopt;
}

bool remeasure(const System& system, const SolveOptions& options, Column& column) {
  const Tracker tracker(column.problem, options, column.outcome);
  const Buffer<double> r(system.device, system.rows);
  const TrueResidual residual = starting_residual(system, tracker, column, r.data());
  note_residual(tracker, residual, column.outcome);
  return options.stop == StopRule::accurate ? meets_rtol(options, column.problem, residual)
                                            : tracker.targets().are_met_by(residual.bounds);
}

void round_to_single(const System& system, Column& column) {
  if (column.problem.is_zero()) return;
  Outcome& outcome = column.outcome;
  const bool fits = column.problem.round_to_single(column.x.data(), column.whole_over_half > 1);
  if (!fits) outcome.ending = Ending::beyond_single;
  outcome.error = fits ? std::min(1.0, outcome.error.value_or(1) + single_roundoff) : 1;
  outcome.relative = relative_residual(system, column);
}

Residual residual_of(const System& system, const Column& column) {
  Buffer<double> r(system.device, system.rows);
  const TrueResidual size = column.problem.residual(column.x.data(), r.data());
  return {std::move(r), size};
}

ResidualNorms relative_residual(const System& system, const Column& column) {
  return column.problem.relative(residual_of(system, column).size.norms);
}

bool meets_rtol(const SolveOptions& options, const ScaledProblem& problem, const TrueResidual& residual) {
  return residual.bounds.plain <=
         std::max(options.rtol * problem.b_norms().plain, problem.weighted(options.atol));
}

}  // namespace headrace
