#include "solve/tracker.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "solve/plan/forecast.hpp"

namespace headrace {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// Not a multiple of the rows: in rounded arithmetic, a small ill-conditioned matrix can need over ten times
// as many.
constexpr Count default_max_iterations = 200'000;

// No run aims below this share of the residual that it starts from, since the true one cannot follow.
constexpr double deepest_first_run = unit_roundoff;
// Later runs may start at the rounding floor, and this much shows whether they do.
constexpr double deepest_later_run = 1e-3;
// They also aim below the tolerance, to leave room for the drift that made them necessary.
constexpr double later_run_margin = 0.5;

// A batch is no longer than half the run so far, or than this, so that a slow attempt is noticed in time.
constexpr Count first_batch = 128;

}  // namespace

Count iteration_limit(const SolveOptions& options) {
  return options.max_iterations.value_or(default_max_iterations);
}

Tracker::Tracker(const ScaledProblem& problem, const SolveOptions& options, Outcome& outcome)
    : problem_(problem), options_(options), outcome_(outcome) {
  const ResidualNorms b = problem.b_norms();
  targets_ = {problem.weighted(options.atol), options.rtol * b.plain,
              options.stop != StopRule::residual ? options.rtol * b.scaled : infinity};
}

double Tracker::reached_by(const ResidualNorms& norms) const {
  const auto [plain, scaled] = relative(norms);
  return options_.stop != StopRule::residual ? std::max(plain, scaled) : plain;
}

StopTargets Tracker::start_reduction(const ResidualNorms& residual, double reduction) {
  start_run(residual, true);
  return run_targets_ = {0, reduction * residual.plain, reduction * residual.scaled};
}

StopTargets Tracker::start_run(const ResidualNorms& residual, bool is_first) {
  records_.clear();
  misses_.clear();
  best_iteration_ = 0;
  best_ = infinity;
  const double margin = is_first ? 1 : later_run_margin;
  const double deepest = is_first ? deepest_first_run : deepest_later_run;
  return run_targets_ = {margin * targets_.absolute,
                         std::max(margin * targets_.plain, deepest * residual.plain),
                         std::max(margin * targets_.scaled, deepest * residual.scaled)};
}

void Tracker::add(std::span<const IterationRecord> records) {
  for (const IterationRecord& record : records) {
    const ResidualNorms norms = {std::sqrt(record.squares.plain), std::sqrt(record.squares.scaled)};
    records_.push_back(record);
    outcome_.history.push_back(relative(norms).plain);
    outcome_.running = reached_by(norms);
    ++outcome_.iterations;
    if (outcome_.running < best_) {
      best_ = outcome_.running;
      best_iteration_ = iterations();
    }
    const double miss =
        std::min(std::max(norms.plain / run_targets_.plain, norms.scaled / run_targets_.scaled),
                 norms.plain / run_targets_.absolute);
    misses_.push_back(misses_.empty() ? miss : std::min(miss, misses_.back()));
  }
}

void Tracker::note_spectrum() {
  if (const auto spectrum = estimate_spectrum(records_))
    outcome_.spectrum = spectrum->joined(outcome_.spectrum);
}

double Tracker::iterations_left() const { return iterations_to_reach(misses_, 1); }

Count Tracker::next_batch() const {
  const auto longest = static_cast<double>(
      std::min(std::max(iterations() / 2, first_batch), iteration_limit(options_) - outcome_.iterations));
  // A long run's forecast is rough, and its iterations are cheap.
  const double wanted = std::ceil(iterations_left()) + std::floor(iterations() / 16.0);
  return static_cast<Count>(wanted < longest ? std::max(wanted, 1.0) : longest);
}

}  // namespace headrace
