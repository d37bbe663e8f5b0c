// With full rank, the factors precondition LSMR, which takes care of the few singular values under mu. Each
// run starts from a recomputed residual, so the last one's step shows the error.
//
// Otherwise mu must be well under every singular value but zero. Plain refinement then converges, and
// mu^2 (B' B + mu^2)^-1 keeps a vector's part in the null space and damps the rest.
#include <cmath>

#include "solve/least_squares/stages.hpp"

namespace headrace::fit {
namespace {

constexpr int most_runs = 12;
constexpr int most_run_iterations = 400;
// What one run takes off its error.
constexpr double run_reduction = 1e-5;
constexpr int most_refinements = 40;
// Refinement then gains a digit a step.
constexpr double least_clustering = 0.9;

double worst_share(const Figures& parts, const Figures& wholes, int count) {
  double worst = 0;
  for (int c = 0; c < count; ++c) worst = std::max(worst, parts[c] > 0 ? parts[c] / wholes[c] : 0);
  return worst;
}

// Until each column has stopped or taken that much off its gradient. Returns its first column's state, or
// nothing at the limit.
std::optional<LsmrState> run(Lsmr& lsmr, double reduction, Journal& journal) {
  for (int iteration = 0; iteration < most_run_iterations && !journal.is_stopped(); ++iteration) {
    const std::vector<LsmrState> states = lsmr.states();
    double gradient = 0;
    for (const LsmrState& state : states) {
      if (state.is_stopped == 0) gradient = std::max(gradient, state.gradient / state.first_gradient);
    }
    if (gradient <= reduction) return states.front();
    lsmr.advance(1);
    journal.add(1, gradient);
  }
  return std::nullopt;
}

// Of y, what the first round took away, and the last.
struct NullShares {
  double first;
  double last;
};

NullShares remove_null_part(const Problem& problem, const NormalInverse& inverse, const Block& y, int count) {
  const double mu = inverse.mu();
  double first = 0;
  double share = HUGE_VAL;
  for (int round = 0; round < most_refinements; ++round) {
    const Figures sizes = y.norms();
    const Block z = y.copy();
    double seen = HUGE_VAL;
    for (int step = 0; step < most_refinements; ++step) {
      inverse.apply(z, z);
      z.combine(mu * mu, 0, z);
      const double now = worst_share(problem.times(z).norms(), sizes, count) / problem.norm();
      if (now <= unit_rounding || now > std::exchange(seen, now) / 3) break;
    }
    y.combine(1, -1, z);
    const double before = std::exchange(share, worst_share(z.norms(), y.norms(), count));
    if (round == 0) first = share;
    if (share <= 1e-13 || share > before / 3) break;
  }
  return {first, share};
}

// The error that is left, as far as the steps show it.
double solve_full_rank(const Problem& problem, const NormalInverse& inverse, const Trial& trial,
                       const Block& b, int count, const Block& y, Journal& journal) {
  double error = HUGE_VAL;
  for (int runs = 0, idle = 0; runs < most_runs && idle < 2; ++runs) {
    const Block step(problem.device(), {y.rows(), y.width()});
    Lsmr lsmr(problem, &inverse, problem.residual(b, y), step, {});
    const bool has_ended = run(lsmr, run_reduction * trial.clustering, journal).has_value();
    y.combine(1, 1, step);
    if (!has_ended) return 1;
    const double before =
        std::exchange(error, std::max(worst_share(step.norms(), y.norms(), count),
                                      worst_share(problem.norms_of_x(step), problem.norms_of_x(y), count)));
    if (error <= journal.tolerance() / 100) break;
    idle += error > before / 2 ? 1 : 0;
  }
  return error;
}

void refine(const Problem& problem, const NormalInverse& inverse, const Block& b, int count, const Block& y,
            Journal& journal) {
  const Figures sizes = b.norms();
  double change = HUGE_VAL;
  for (int steps = 0; steps < most_refinements && !journal.is_stopped(); ++steps) {
    const Block step = problem.transposed_times(problem.residual(b, y));
    inverse.apply(step, step);
    y.combine(1, 1, step);
    const double before = std::exchange(change, worst_share(problem.times(step).norms(), sizes, count));
    journal.add(1, std::min(change, 1.0));
    if (change <= 4 * unit_rounding || change > before / 2) return;
  }
}

}  // namespace

Trial try_factors(const Problem& problem, const NormalInverse& inverse, Journal& journal) {
  Device& device = problem.device();
  Trial trial = {Trial::Rank::unknown, 1, 0};
  const Block probe(device, {problem.columns(), 1});
  probe.randomise(0, problem.scales());
  // The factors' own rounding ends what one run can gain.
  const double gain = 100 * unit_rounding * problem.norm() / inverse.mu();
  for (int runs = 0; runs < most_runs && trial.rank == Trial::Rank::unknown; ++runs) {
    const double size = probe.norms()[0];
    const double floor = null_residual * problem.norm() * size;
    Block r = problem.times(probe);
    r.combine(-1, 0, r);
    const double residual = r.norms()[0];
    if (size <= vanished_probe) {
      trial.rank = Trial::Rank::full;
    } else if (residual <= 2 * floor) {
      trial.rank = Trial::Rank::deficient;
    } else {
      Lsmr lsmr(problem, &inverse, std::move(r), probe, {std::max(floor, gain * residual)});
      const std::optional<LsmrState> state = run(lsmr, 0, journal);
      if (!state) break;
      trial.clustering = std::min(trial.clustering, state->least_ratio * state->least_ratio);
    }
  }

  const Block random(device, {problem.rows(), 1});
  random.randomise(0, nullptr);
  const Block y = problem.transposed_times(random);
  inverse.apply(y, y);
  if (trial.rank == Trial::Rank::deficient) remove_null_part(problem, inverse, y, 1);
  trial.inverse_norm = y.norms()[0];
  if (trial.clustering < least_clustering)
    trial.inverse_norm = std::max(trial.inverse_norm, 1 / (inverse.mu() * std::sqrt(trial.clustering)));
  return trial;
}

Outcome solve_by_factors(const Problem& problem, const NormalInverse& inverse, const Trial& trial,
                         const Block& b, int count, Block& y, Journal& journal) {
  const double condition = std::max(1.0, problem.norm() * trial.inverse_norm);
  Outcome outcome = {.condition = condition, .is_deficient = trial.rank == Trial::Rank::deficient};
  y = Block(problem.device(), {y.rows(), y.width()});
  if (trial.rank == Trial::Rank::full) {
    outcome.error = solve_full_rank(problem, inverse, trial, b, count, y, journal);
  } else {
    refine(problem, inverse, b, count, y, journal);
    if (outcome.is_deficient && trial.clustering >= least_clustering) {
      NullShares shares = remove_null_part(problem, inverse, y, count);
      // Rounding has put a multiple of the residual there, and taking out much costs digits. The residual may
      // now be far smaller.
      if (shares.first > 1) {
        refine(problem, inverse, b, count, y, journal);
        shares = remove_null_part(problem, inverse, y, count);
      }
      // The normal equations have a null space of their own, which is as far from B's as they are rounded.
      const bool is_squared = inverse.equations() == Equations::normal;
      outcome.error =
          std::max(shares.last, unit_rounding * condition * (is_squared ? condition : 1 + shares.first));
    }
  }

  const Block r = problem.residual(b, y);
  const Figures residuals = r.norms();
  const Figures sizes = y.norms();
  // A y of next to nothing is right where b is orthogonal to the columns.
  if (trial.rank != Trial::Rank::unknown && worst_share(sizes, residuals, count) * problem.norm() < 1e-13)
    return {.error = 0, .condition = condition, .is_deficient = outcome.is_deficient, .is_final = true};
  const double attainable =
      attainable_error(condition, worst_share(residuals, sizes, count) / problem.norm());
  const double magnification = std::ranges::max(problem.magnifications(y, false));
  outcome.is_final = outcome.error <= std::max(journal.tolerance() / 10, 10 * magnification * attainable) &&
                     outcome.error < 1;
  if (outcome.is_deficient) outcome.error = std::max(outcome.error, attainable);
  return outcome;
}

}  // namespace headrace::fit
