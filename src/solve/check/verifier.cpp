#include "solve/check/verifier.hpp"

#include <algorithm>
#include <cmath>

#include "base/stopwatch.hpp"
#include "solve/check/correction.hpp"
#include "solve/check/error_size.hpp"
#include "solve/check/precise_refinement.hpp"
#include "solve/check/singular.hpp"

namespace headrace {
namespace {

// Runs towards a bound aim this far below it, and stay this far above the residual's rounding.
constexpr double bound_margin = 0.3;
constexpr double floor_margin = 10;
constexpr int most_bound_runs = 4;

// Of a solution's norm, over that of the one without the null space.
constexpr double most_null_share = 100;

Buffer<double> copy_of_x(const System& system, const Column& column) {
  return Buffer<double>::copy_of(system.device, column.x.data(), system.rows);
}

bool asks_no_digit(const SolveOptions& options, const Outcome& outcome) {
  return outcome.ending == Ending::converged && (outcome.meets_atol || error_over_rtol * options.rtol >= 1);
}

// Whether its exact factors found the matrix singular to working precision. A symmetric one's empty rows are
// among its constant null vectors, which need no search.
bool has_singular_factors(const Engine& engine) {
  if (engine.factors == nullptr) return false;
  const direct::Findings& findings = engine.factors->factors().findings();
  return !findings.is_inverse || (findings.empty_rows > 0 && findings.kind == direct::Kind::lu);
}

// Whether the attempt got as far as a residual can take it.
bool is_ready(const Engine& engine, const Outcome& outcome) {
  if (outcome.ending == Ending::converged || outcome.ending == Ending::stagnated) return true;
  if (!outcome.is_trouble() || outcome.ending == Ending::slow) return false;
  if (outcome.ending == Ending::overflowed) return has_singular_factors(engine);
  return outcome.is_at_floor || (engine.factors && outcome.ending != Ending::indefinite);
}

}  // namespace

Verifier::Verifier(const MatrixPart* matrix)
    : structure_(matrix != nullptr ? std::make_unique<Structure>(*matrix) : nullptr),
      bounds_(structure_.get()) {}

bool Verifier::has_gap(const Engine& engine, bool defies_refinement) {
  if (!shifted_ && !std::exchange(was_gap_sought_, true))
    shifted_ = ShiftedFactors::with_gap(engine.system,
                                        engine.factors != nullptr ? engine.factors->kind() : direct::Kind::lu,
                                        defies_refinement);
  return shifted_ != nullptr;
}

Assessment Verifier::assess_by_bound(const Check& check, Residual& residual, const double* z) {
  const auto& [engine, options, structure, column, tolerance] = check;
  if (!meets_rtol(options, column.problem, residual.size)) return {};
  const std::optional<ErrorBound> bound = bounds_.find(engine, column, {residual.r.data(), z}, tolerance);
  if (!bound) return {};
  if (bound->total() <= tolerance) {
    column.outcome.error = bound->total();
    return {.is_met = true};
  }
  // A bound of 1 says only that some component is far behind.
  const double reduction =
      bound->reducible < 1 ? bound_margin * (tolerance - bound->hidden) / bound->reducible : bound_margin;
  if (reduction * residual.size.norms.scaled <= floor_margin * residual.size.rounding.scaled) return {};
  return {.reduction = reduction};
}

bool Verifier::probe(const Check& check) {
  Stopwatch stopwatch;
  const bool goes_on = bounds_.probe(check.engine, check.options, check.column.outcome);
  setup_seconds_ += stopwatch.lap();
  return goes_on;
}

Assessment Verifier::assess(const Engine& engine, const SolveOptions& options, Column& column,
                            Residual& residual, const double* z) {
  if (asks_no_digit(options, column.outcome)) return {.is_met = true};
  const Check check = {engine, options, structure(), column, error_over_rtol * options.rtol};
  Assessment assessment = assess_by_bound(check, residual, z);
  if (!assessment.is_met && assessment.reduction == 0 && bounds_.wants_probe(engine, options, column)) {
    if (!probe(check)) return {.was_stopped = true};
    assessment = assess_by_bound(check, residual, z);
  }
  column.outcome.is_past_residual = assessment.is_met;
  return assessment;
}

std::optional<Ending> Verifier::meet_bound(const Check& check, std::optional<Residual> known) {
  const auto& [engine, options, structure, column, tolerance] = check;
  for (int run = 0; run < most_bound_runs; ++run) {
    Residual residual = known ? std::move(*known) : residual_of(engine.system, column);
    known.reset();
    const Assessment assessment = assess_by_bound(check, residual, nullptr);
    if (assessment.is_met) return Ending::converged;
    if (assessment.reduction == 0) break;
    Correction correction(engine, residual.r.data());
    residual.r = {};
    if (correction.is_zero()) break;
    correction.run(options, assessment.reduction, column.outcome);
    if (correction.left.scaled < 1 || !correction.failure)
      column.problem.add_base(correction.d.data(), column.x.data());
    if (is_interruption(correction.failure)) return correction.failure;
    if (correction.failure) break;
  }
  return std::nullopt;
}

Ending Verifier::decide(const Check& check, std::optional<Residual> residual) {
  const auto& [engine, options, structure, column, tolerance] = check;
  Outcome& outcome = column.outcome;
  if (const auto ending = meet_bound(check, std::move(residual))) return *ending;
  if (outcome.ending == Ending::converged && bounds_.wants_probe(engine, options, column)) {
    if (!probe(check)) return Ending::monitor;
    if (const auto ending = meet_bound(check, std::nullopt)) return *ending;
  }

  const Buffer<double> start = copy_of_x(engine.system, column);
  const auto go_back = [&] { engine.system.device.copy(column.x.data(), start.data(), start.bytes()); };
  const std::optional<Spectrum> spectrum = outcome.spectrum;
  Ending ending = is_singular_ && !engine.factors ? Ending::stalled : refine_precisely(check);
  if (ending == Ending::converged) {
    ending = test_sensitivity(check);
    const bool is_suspect = has_singular_factors(engine) && check.may_be_singular();
    if ((ending == Ending::stalled && engine.factors) || is_suspect) {
      if (has_gap(engine, false)) return choose_among_solutions(check);
      const bool is_in_doubt =
          is_suspect && !meets_rtol(options, column.problem, residual_of(engine.system, column).size);
      ending = is_in_doubt ? Ending::stalled : Ending::converged;
    }
  }
  if (ending == Ending::converged || is_interruption(ending)) return ending;

  go_back();
  outcome.spectrum = spectrum;
  const Count iterations = outcome.iterations - engine.first_iteration;
  if (!engine.factors && engine.turn_to_factors && engine.turn_to_factors(iterations))
    return Ending::ill_conditioned;
  if (check.may_be_singular() && (!engine.factors || has_gap(engine, true))) {
    const auto singular = engine.factors ? solve_singular_by_factors(check, *shifted_)
                                         : solve_singular_by_iteration(check, guess_error(engine, column));
    outcome.is_singular = singular == Ending::converged || singular == Ending::inconsistent;
    is_singular_ = is_singular_ || outcome.is_singular;
    if (singular) return *singular;
    go_back();
  }
  outcome.least_error = 1;
  return ending == Ending::indefinite && check.may_be_singular() ? ending : Ending::ill_conditioned;
}

// The refined x is right whether the matrix is singular or only nearly so. But it is of use to nobody where
// rounding has driven it far along the null space.
Ending Verifier::choose_among_solutions(const Check& check) {
  const auto& [engine, options, structure, column, tolerance] = check;
  Buffer<double> refined = copy_of_x(engine.system, column);
  const std::optional<double> error = column.outcome.error;
  const bool has_met_rtol = meets_rtol(options, column.problem, residual_of(engine.system, column).size);
  const std::optional<Ending> ending = solve_singular_by_factors(check, *shifted_);
  column.outcome.is_singular = ending.has_value();
  const bool is_far =
      norm_of(engine.system, refined.data()) > most_null_share * norm_of(engine.system, column.x.data());
  if (ending && (is_far || !has_met_rtol)) return *ending;
  column.x.swap(refined);
  column.outcome.error = error;
  return Ending::converged;
}

void Verifier::verify(const Engine& engine, const SolveOptions& options, Column& column,
                      std::optional<Residual> residual) {
  Outcome& outcome = column.outcome;
  const double tolerance = error_over_rtol * options.rtol;
  outcome.error.reset();
  outcome.is_past_residual = false;
  if (column.problem.is_zero() || asks_no_digit(options, outcome) || !is_ready(engine, outcome)) return;

  const bool has_met_rtol = outcome.ending == Ending::converged;
  const NullSpace* null_space = !has_met_rtol && structure_ ? structure_->symmetric_null_space() : nullptr;
  if (null_space != nullptr) {
    if (null_space->inconsistency_of(column.problem.b()).share > std::max(tolerance, rounding_step)) return;
    // An inconsistent b drives x far along the null vectors.
    null_space->remove_from(column.x.data());
  }
  const Count iterations = outcome.iterations;
  const Check check = {engine, options, structure(), column, tolerance};
  const Ending ending = outcome.ending = decide(check, std::move(residual));
  outcome.is_past_residual = true;
  if (has_met_rtol && ending == Ending::converged && outcome.iterations == iterations && !outcome.is_singular)
    return;

  // Refinement leaves out such a share of b. Any other residual that is left is rounding.
  const bool is_met = remeasure(engine.system, options, column) || outcome.is_at_floor;
  if (ending == Ending::converged && !is_met) {
    if (null_space != nullptr && !null_space->is_empty()) {
      outcome.ending = Ending::stagnated;
    } else if (engine.factors ? has_singular_factors(engine) : check.may_be_singular()) {
      // Beside an x that has run far along a null vector, every step of refinement looks small.
      outcome.ending = outcome.is_singular ? Ending::inconsistent : Ending::ill_conditioned;
      outcome.least_error = 1;
    }
  }
  if (outcome.ending == Ending::converged) return;
  outcome.error.reset();
  outcome.is_at_floor = false;
  outcome.is_final =
      engine.factors && (outcome.ending == Ending::ill_conditioned || outcome.ending == Ending::inconsistent);
}

void estimate_error(const Engine& engine, Column& column) {
  Outcome& outcome = column.outcome;
  if (outcome.error) return;
  const double least = outcome.ending == Ending::converged ? 0 : outcome.least_error;
  outcome.error = column.problem.is_zero() ? 0 : std::max(guess_error(engine, column), least);
}

void estimate_errors(const Engine& engine, std::span<Column* const> columns) {
  const System& system = engine.system;
  std::vector<Column*> open;
  std::ranges::copy_if(columns, std::back_inserter(open),
                       [&](const Column* column) { return engine.factors && !column->outcome.error; });
  SeparateVectors residuals(system.device, system.rows, open.size());
  SeparateVectors steps(system.device, system.rows, open.size());
  for (std::size_t i = 0; i < open.size(); ++i)
    open[i]->problem.residual(open[i]->x.data(), residuals[i].data());
  if (!open.empty())
    apply_to_each(system.device, *system.preconditioner, residuals.columns(), steps.columns());
  for (std::size_t i = 0; i < open.size(); ++i)
    open[i]->outcome.error = relative_size(system, steps[i].data(), open[i]->x.data());
  for (Column* column : columns) estimate_error(engine, *column);
}

}  // namespace headrace
