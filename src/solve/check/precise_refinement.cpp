#include "solve/check/precise_refinement.hpp"

#include <algorithm>
#include <cmath>

#include "solve/check/error_size.hpp"
#include "solve/check/precise_step.hpp"

namespace headrace {
namespace {

// An unseen singular value s leaves an error of the backward error over s. Refinement goes deep enough for
// the tolerance down to the least s that double precision resolves, but at most so deep that x has three
// digits there.
constexpr double least_singular_value = 1e-15;
constexpr double least_depth = 1e-18;
// The true residual may lie this far above the aim, as a whole and row by row.
constexpr double whole_margin = 10;
constexpr double rowwise_margin = 1e3;
// A step shows the condition number only in part, and the error falls more slowly than the residual.
constexpr double fall_margin = 100;
constexpr double condition_margin = 100;
// Each step solves its residual at least this well.
constexpr double iterative_fall = 1e-3;
constexpr double factored_fall = 1e-6;
constexpr int most_steps = 40;
constexpr int most_stalled_steps = 2;
// An operator's residual is rounded, so its steps stop shrinking at the error of a stable method.
constexpr double three_digits = 1e-3;
// Past this, a matrix may be singular to working precision.
constexpr double most_condition = 1e15;

// Keeps what an interrupted step has gained.
Ending interrupted(const PreciseStep& step, Column& column) {
  if (step.left < 1) step.add_to(column);
  column.outcome.least_error = std::max(column.outcome.least_error, step.size);
  return step.failure.value_or(Ending::limit);
}

}  // namespace

Ending refine_precisely(const Check& check) {
  const auto& [engine, options, structure, column, tolerance] = check;
  Outcome& outcome = column.outcome;
  outcome.least_condition = 1;
  const double depth = std::max(least_depth, tolerance * least_singular_value);
  // Factors see a singular value below their own rounding only as a small step that stays.
  const double goal =
      std::max(engine.factors ? std::min(tolerance, rounding_step) : tolerance, 8 * unit_roundoff);
  StepAim aim =
      engine.factors ? StepAim{depth, factored_fall, factored_fall} : StepAim{depth, iterative_fall};

  double last_size = HUGE_VAL;
  for (int steps = 0, stalled = 0; steps < most_steps; ++steps) {
    clear_unloaded(engine.system, structure, column.problem.b(), column.x.data());
    const PreciseStep step = find_precise_step(engine, options, structure, column, aim);
    if (is_interruption(step.failure)) return interrupted(step, column);
    outcome.least_error = step.size;
    if (step.d)
      outcome.least_condition = std::max(outcome.least_condition, step.size / step.backward_error_before);
    // Beyond that, an iteration may be running along a null vector, beside which every step looks small.
    if (!engine.factors && outcome.least_condition > most_condition && check.may_be_singular()) break;

    // A run that fell short is worth another only where it gained.
    const bool is_whole = engine.factors ? !step.failure : step.is_solved;
    if (!is_whole && !(step.left < (step.failure ? 0.01 : 0.5)))
      return step.failure.value_or(Ending::stalled);
    step.add_to(column);
    if (!is_whole) continue;

    const bool is_deep = engine.factors || step.backward_error <= whole_margin * depth;
    const double rowwise_excess = engine.factors ? 0 : step.rowwise_backward_error / (rowwise_margin * depth);
    const bool has_stalled = step.size > last_size / 2 && step.size > goal && ++stalled == most_stalled_steps;
    const bool is_rounding =
        has_stalled && step.size <= (structure != nullptr ? rounding_step : three_digits);
    // The step's size is the error before it. One that went far leaves much less, unless it passed over the
    // slow vector that an earlier one met.
    const bool is_iterated = structure != nullptr && !engine.factors;
    const double after = step.size * (is_iterated ? std::min(1.0, fall_margin * std::sqrt(step.left)) : 1);
    const double unseen = is_iterated ? condition_margin * outcome.least_condition * step.backward_error : 0;
    const bool is_seen = unseen <= std::max(goal, rounding_step);
    if (is_rounding ||
        (after <= goal && (is_deep || structure == nullptr) && rowwise_excess <= 1 && is_seen)) {
      outcome.error = std::max({after, unseen, unit_roundoff});
      return Ending::converged;
    }
    if (has_stalled) break;
    if (is_deep && rowwise_excess > 1)
      aim.backward_error = step.backward_error / rowwise_excess / whole_margin;
    if (!is_seen)
      aim.backward_error = std::min(aim.backward_error, step.backward_error * goal / unseen / whole_margin);
    last_size = step.size;
  }
  return Ending::stalled;
}

}  // namespace headrace
