#include "solve/head_start.hpp"

#include <algorithm>
#include <list>

namespace headrace {
namespace {

// One to the tolerance, and a few more towards a bound on the error.
constexpr int most_rounds = 5;

struct Runner {
  Runner(Column& own, const SolveOptions& options)
      : column(own), tracker(own.problem, options, own.outcome) {}

  Column& column;
  Tracker tracker;
  // Of the column's x.
  Residual residual;
  StopTargets targets;
  KrylovStop stop = KrylovStop::running;
  // Whether the last run at least halved the residual.
  bool has_gained = true;
  bool has_met_rtol = false;
  bool has_left = false;
};

class HeadStart {
 public:
  HeadStart(const Engine& engine, const SolveOptions& options, Verifier& verifier,
            std::span<Column* const> columns)
      : engine_(engine), system_(engine.system), options_(options), verifier_(verifier) {
    for (Column* column : columns) runners_.emplace_back(*column, options);
  }

  bool run() {
    measure_starts();
    for (int round = 0; !interruption_; ++round) {
      set_targets(round == 0);
      if (runners_.size() < 2 || round == most_rounds || interruption_) break;
      take_corrections(iterate());
    }
    return interruption_ != Ending::monitor;
  }

 private:
  // The pointer that each runner gives.
  template <class Pick>
  auto pointers(const Pick& pick) {
    std::vector<decltype(pick(runners_.front()))> all;
    for (Runner& runner : runners_) all.push_back(pick(runner));
    return all;
  }
  std::vector<double*> residuals() {
    return pointers([](Runner& runner) { return runner.residual.r.data(); });
  }
  void drop_those_that_left() {
    runners_.remove_if([](const Runner& runner) { return runner.has_left; });
  }

  void measure_starts() {
    for (Runner& runner : runners_) runner.residual.r = {system_.device, system_.rows};
    const bool have_x =
        std::ranges::all_of(runners_, [](const Runner& runner) { return runner.column.has_x; });
    if (have_x)
      apply_to_each(system_.device, system_.matrix, pointers([](Runner& one) { return one.column.x.data(); }),
                    residuals());
    for (Runner& runner : runners_)
      runner.residual.size =
          starting_residual(system_, runner.tracker, runner.column, runner.residual.r.data(), have_x);
  }

  void set_targets(bool is_first) {
    for (Runner& runner : runners_) {
      const TrueResidual& size = runner.residual.size;
      runner.has_met_rtol = runner.has_met_rtol ? meets_rtol(options_, runner.column.problem, size)
                                                : runner.tracker.targets().are_met_by(size.bounds);
    }
    // The bound from conjugate gradients' spectrum needs M^-1 r.
    const bool wants_z = options_.stop == StopRule::accurate && is_cg(engine_.method) &&
                         system_.preconditioner->fusion() == Fusion::none &&
                         std::ranges::count(runners_, true, &Runner::has_met_rtol) > 1;
    SeparateVectors z(system_.device, system_.rows, wants_z ? runners_.size() : 0);
    if (wants_z) apply_to_each(system_.device, *system_.preconditioner, residuals(), z.columns());

    std::size_t index = 0;
    for (Runner& runner : runners_) {
      if (runner.has_met_rtol) {
        aim_at_bound(runner, wants_z ? z.columns()[index] : nullptr);
      } else {
        runner.has_left = !runner.has_gained;
        runner.targets = runner.tracker.start_run(runner.residual.size.norms, is_first);
      }
      ++index;
    }
    drop_those_that_left();
  }

  void aim_at_bound(Runner& runner, const double* z) {
    runner.has_left = true;
    if (interruption_) return;
    Column& column = runner.column;
    note_residual(runner.tracker, runner.residual.size, column.outcome);
    column.outcome.ending = Ending::converged;
    const Assessment assessment = options_.stop == StopRule::accurate
                                      ? verifier_.assess(engine_, options_, column, runner.residual, z)
                                      : Assessment{.is_met = true};
    if (assessment.was_stopped) interruption_ = Ending::monitor;
    column.is_settled = assessment.is_met;
    if (assessment.is_met || assessment.reduction == 0) return;
    runner.has_left = false;
    runner.targets = runner.tracker.start_reduction(runner.residual.size.norms, assessment.reduction);
  }

  // One run for all. Returns each one's correction.
  SeparateVectors iterate() {
    const std::unique_ptr<Krylov> method = make_krylov(engine_.method, system_, width_for(runners_.size()));
    method->residual().load(residuals());
    std::vector<Start> starts;
    for (Runner& runner : runners_) {
      starts.push_back({runner.targets, runner.column.problem.weights()});
      runner.stop = KrylovStop::running;
    }
    method->start(starts);
    while (!interruption_ && std::ranges::count(runners_, KrylovStop::running, &Runner::stop) > 0)
      follow(*method);
    SeparateVectors corrections(system_.device, system_.rows, runners_.size());
    method->solution().store(corrections.columns());
    return corrections;
  }

  // Through one batch. The slowest column sets its length.
  void follow(Krylov& method) {
    const Runner* slowest = nullptr;
    Count room = std::numeric_limits<Count>::max();
    for (const Runner& runner : runners_) {
      if (runner.stop != KrylovStop::running) continue;
      room = std::min(room, iteration_limit(options_) - runner.column.outcome.iterations);
      if (slowest == nullptr || runner.tracker.iterations_left() > slowest->tracker.iterations_left())
        slowest = &runner;
    }
    if (slowest == nullptr || room <= 0) {
      interruption_ = Ending::limit;
      return;
    }
    method.iterate(std::min(room, slowest->tracker.next_batch()));

    Progress progress = {0, 0};
    int index = 0;
    for (Runner& runner : runners_) {
      if (runner.stop == KrylovStop::running) {
        runner.tracker.add(method.records(index));
        runner.stop = method.stop(index);
        const Outcome& outcome = runner.column.outcome;
        progress = {std::max(progress.iterations, outcome.iterations),
                    std::max(progress.relative_residual, outcome.history.back())};
      }
      ++index;
    }
    if (options_.monitor && !options_.monitor(progress)) {
      interruption_ = Ending::monitor;
    } else if (slowest->stop == KrylovStop::running && is_too_slow(*slowest)) {
      interruption_ = Ending::slow;
    }
  }

  bool is_too_slow(const Runner& runner) const {
    const Tracker& tracker = runner.tracker;
    const Count iterations = runner.column.outcome.iterations - engine_.first_iteration;
    // A fresh run's residual often rises at first, and its forecast is then worth nothing.
    const bool has_had_time = 2 * tracker.iterations() > iterations;
    return tracker.iterations() >= engine_.longest_run ||
           (has_had_time && engine_.is_too_slow &&
            engine_.is_too_slow(iterations, tracker.iterations_left()));
  }

  // Keeps each x + d that is better than its x.
  void take_corrections(SeparateVectors candidates) {
    std::size_t index = 0;
    for (Runner& runner : runners_)
      runner.column.problem.add_base(runner.column.x.data(), candidates.columns()[index++]);
    apply_to_each(system_.device, system_.matrix, candidates.columns(), residuals());

    index = 0;
    for (Runner& runner : runners_) {
      Buffer<double>& candidate = candidates[index++];
      Tracker& tracker = runner.tracker;
      if (is_cg(engine_.method)) tracker.note_spectrum();
      const TrueResidual size =
          runner.column.problem.residual_from_product(candidate.data(), runner.residual.r.data());
      const double gain = tracker.reached_by(runner.residual.size.norms) / tracker.reached_by(size.norms);
      // A column that broke down starts again alone, where that is looked into.
      const bool is_sound = !ending_of(runner.stop) && is_finite(size.bounds);
      // The last iterate of conjugate gradients has the smallest error in A's norm.
      const bool is_better = gain > 1 || (is_cg(engine_.method) && runner.stop == KrylovStop::running);
      runner.has_left = !is_sound || !is_better;
      if (runner.has_left) continue;
      runner.column.x.swap(candidate);
      runner.residual.size = size;
      runner.has_gained = gain >= 2 && !is_rounding(tracker, size);
    }
    drop_those_that_left();
  }

  const Engine& engine_;
  const System& system_;
  const SolveOptions& options_;
  Verifier& verifier_;
  std::list<Runner> runners_;
  std::optional<Ending> interruption_;
};

}  // namespace

bool run_together(const Engine& engine, const SolveOptions& options, Verifier& verifier,
                  std::span<Column* const> columns) {
  return HeadStart(engine, options, verifier, columns).run();
}

}  // namespace headrace
