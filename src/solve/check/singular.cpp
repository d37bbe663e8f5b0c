#include "solve/check/singular.hpp"

#include <algorithm>
#include <cmath>

#include "solve/check/correction.hpp"
#include "solve/check/error_size.hpp"
#include "solve/check/precise_residual.hpp"
#include "solve/check/precise_step.hpp"

namespace headrace {
namespace {

// Of how far x would move if the matrix were rounded once more.
constexpr double most_sensitivity = 1e-3;
// What may be left of a null vector's typical share in that rounding.
constexpr double sensitivity_leftover = 0.01;

// The rounding of b keeps a singular system's backward error from falling far below this.
constexpr double singular_backward_error = unit_roundoff;
constexpr double stage_fall = 1e-3;
constexpr int most_stages = 40;
// A step's successor is taken to be smaller by as much as the residual fell, times this.
constexpr double extrapolation_margin = 30;

}  // namespace

Ending test_sensitivity(const Check& check) {
  const auto& [engine, options, structure, column, tolerance] = check;
  const System& system = engine.system;
  // An x that has run far along a null vector has a large residual by its rounding alone.
  if (!check.may_be_singular() ||
      (!engine.factors && relative_residual(system, column).plain <= options.rtol))
    return Ending::converged;
  const MatrixPart* matrix = structure != nullptr ? &structure->matrix() : nullptr;
  const Buffer<double> rounding = random_vector(
      system, precise_residual(system, matrix, column.problem.b(), column.x.data()).magnitudes.data());
  const NullSpace* null_space = structure != nullptr ? structure->symmetric_null_space() : nullptr;
  if (null_space != nullptr) null_space->remove_from(rounding.data(), system.row_scales);

  Buffer<double> change(system.device, system.rows);
  if (engine.factors) {
    system.preconditioner->apply({rounding.data(), change.data()});
  } else {
    Correction correction(engine, rounding.data());
    if (correction.is_zero()) return Ending::converged;
    const double rows = static_cast<double>(system.communicator.merge(system.rows));
    correction.run_apart(options, sensitivity_leftover / std::sqrt(rows),
                         iteration_limit(options) - column.outcome.iterations, column.outcome);
    if (correction.failure)
      return is_interruption(correction.failure) ? *correction.failure : Ending::stalled;
    change.swap(correction.d);
  }
  if (null_space != nullptr) null_space->remove_from(change.data());
  const double moved = unit_roundoff * norm_of(system, change.data());
  return moved <= most_sensitivity * norm_of(system, column.x.data()) ? Ending::converged : Ending::stalled;
}

std::optional<Ending> solve_singular_by_factors(const Check& check, const ShiftedFactors& factors) {
  const auto& [engine, options, structure, column, tolerance] = check;
  const System& system = engine.system;
  system.device.fill_bytes(column.x.data(), 0, column.x.bytes());
  double size = HUGE_VAL;
  for (bool is_shrinking = true; is_shrinking && size > rounding_step;) {
    const Buffer<double> d = factors.solve(
        precise_residual(system, &structure->matrix(), column.problem.b(), column.x.data()).r.data());
    column.problem.add_base(d.data(), column.x.data());
    const double next = worst_relative_size(system, structure, d.data(), column.x.data(), 0, nullptr);
    is_shrinking = next < std::exchange(size, next) / 2;
  }
  column.outcome.error = std::max(size, unit_roundoff);
  if (!remeasure(system, options, column) && !column.outcome.is_at_floor) {
    if (!(column.outcome.relative.plain <= 1)) system.device.fill_bytes(column.x.data(), 0, column.x.bytes());
    return Ending::inconsistent;
  }
  return size <= std::max(tolerance, rounding_step) ? std::optional(Ending::converged) : std::nullopt;
}

// It goes down in short stages, so that the last step shows how large the error still is.
std::optional<Ending> solve_singular_by_iteration(const Check& check, double error) {
  const auto& [engine, options, structure, column, tolerance] = check;
  for (int steps = 0; steps < most_stages; ++steps) {
    const std::optional<Spectrum> spectrum = column.outcome.spectrum;
    const PreciseStep step = find_precise_step(engine, options, structure, column,
                                               {singular_backward_error, 0.5, stage_fall, true});
    if (is_interruption(step.failure)) return step.failure;
    const bool has_gained = !step.failure && step.left < 0.6 && !step.found_null_vector;
    if (has_gained) {
      step.add_to(column);
      error = step.size * std::min(1.0, extrapolation_margin * step.left);
    } else {
      column.outcome.spectrum = spectrum;
    }
    const double backward_error = has_gained ? step.backward_error : step.backward_error_before;
    const bool is_at_floor = backward_error <= 2 * singular_backward_error || step.found_null_vector;
    if (has_gained && !is_at_floor) continue;
    if (!is_at_floor || error > std::max(tolerance, rounding_step)) break;
    // An inconsistent b drives x along the null space until its residual is rounding too.
    if (!remeasure(engine.system, options, column) && column.outcome.relative.plain > rounding_step) break;
    column.outcome.error = std::max(error, unit_roundoff);
    return Ending::converged;
  }
  return std::nullopt;
}

}  // namespace headrace
