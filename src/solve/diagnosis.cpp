#include "solve/diagnosis.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "solve/refinement.hpp"
#include "sparse/matrix_data.hpp"

namespace headrace {
namespace {

// Assembly in single precision, or a file with seven digits, leaves this much. Convergence is judged on the
// matrix as given, so accepting it risks time and not the answer.
constexpr double harmless_asymmetry = 1e-6;
// A residual that stalls above this is not rounding on a well-posed system.
constexpr double singular_residual = 1e-3;
// The bound on x's relative error past which the user is warned.
constexpr double doubtful_error = 1e-2;

// With no preconditioner, a diagonal that varies by these factors explains a slow solve, and a failed one.
constexpr double slowing_spread = 100;
constexpr double ruinous_spread = 1e10;

constexpr std::string_view needs_definite =
    "conjugate gradients need a definite matrix, so use a solver for indefinite systems";

void check_symmetry(const MatrixData& matrix) {
  const auto& [relative, entry, mirrored] = matrix.asymmetry;
  if (relative <= harmless_asymmetry) return;
  if (matrix.entries.above_diagonal == 0 || matrix.entries.below_diagonal == 0) {
    throw InputError(fmt::format(
        "the matrix is not symmetric: it has only its {} triangle. If that stands for a symmetric matrix, "
        "give both "
        "triangles, or write 'symmetric' in place of 'general' in a Matrix Market file's first line",
        matrix.entries.above_diagonal == 0 ? "lower" : "upper"));
  }
  throw InputError(
      fmt::format("the matrix is not symmetric: row {0}, column {1} holds {2}, but row {1}, column {0} holds "
                  "{3} (counted from "
                  "1); conjugate gradients need a symmetric matrix",
                  entry.row + 1, entry.column + 1, entry.value, mirrored));
}

void check_diagonal(const DiagonalSurvey& diagonal) {
  if (diagonal.zero) {
    throw InputError(fmt::format(
        "the matrix is indefinite: the diagonal entry of row {} (counted from 1) is zero or missing; {}",
        diagonal.zero.position + 1, needs_definite));
  }
  if (diagonal.positive && diagonal.negative) {
    throw InputError(
        fmt::format("the matrix is indefinite: its diagonal is negative in row {} and positive in row {} "
                    "(counted from 1); {}",
                    diagonal.negative.position + 1, diagonal.positive.position + 1, needs_definite));
  }
}

// One digit, with room for another run's rounding to fall differently. A few rows that are exact by luck can
// bring `reached` below what any other run would get.
double reachable_tolerance(double reached) {
  const double safe = 2 * std::max(reached, 8 * unit_roundoff);
  const double unit = std::pow(10.0, std::floor(std::log10(safe)));
  return std::ceil(safe / unit) * unit;
}

std::string_view deciding_residual(const Outcome& outcome) {
  const auto [plain, scaled] = outcome.relative;
  const bool is_scaled = scaled > 2 * plain && outcome.reached >= scaled;
  return is_scaled ? "the residual, with each row divided by its diagonal," : "the residual";
}

std::string floor_advice(const Outcome& outcome) {
  return fmt::format(
      "{} is at the rounding floor of double precision for this system, and cannot be shown to be below "
      "{:.1e}; a "
      "tolerance of rtol {:.0e} can be reached",
      deciding_residual(outcome), outcome.reached, reachable_tolerance(outcome.reached));
}

// What a failed solve may be put down to.
class Causes {
 public:
  Causes(const MatrixData* matrix, Preconditioner precond) : precond_(precond) {
    if (matrix == nullptr) return;
    const DiagonalSurvey& diagonal = matrix->diagonal;
    empty_row_ = diagonal.empty_row;
    if (precond == Preconditioner::none)
      spread_ = diagonal.largest_scale.value / diagonal.smallest_scale.value;
  }

  std::string singular() const {
    if (spread_ > ruinous_spread) return uneven_diagonal();
    return "the matrix is singular or nearly so, and b is not in its range; " +
           (empty_row_ ? empty_row() : "check the boundary conditions");
  }

  std::string indefinite(Count iteration) const {
    if (spread_ > ruinous_spread) return uneven_diagonal();
    return fmt::format("the matrix{} is indefinite or singular, as iteration {} showed; {}{}",
                       precond_ == Preconditioner::custom ? " or the preconditioner" : "", iteration,
                       empty_row_ ? empty_row() + "; otherwise " : "", needs_definite);
  }

  std::string slow() const {
    return spread_ > slowing_spread ? uneven_diagonal() + ", or raise the limit"
                                    : "raise the limit, or go on from this x as the guess";
  }

 private:
  std::string empty_row() const {
    return fmt::format("row {} (counted from 1) is empty, and b must be zero in empty rows",
                       empty_row_.position + 1);
  }

  std::string uneven_diagonal() const {
    return fmt::format("the diagonal spans a factor of {:.0e}; use the preconditioner jacobi", spread_);
  }

  Preconditioner precond_;
  FirstSeen empty_row_;
  // Of a diagonal that no preconditioner evens out.
  double spread_ = 1;
};

std::string limit_advice(const Outcome& outcome, const Causes& causes) {
  const bool has_parted = outcome.running < 0.1 * outcome.reached;
  if (has_parted && outcome.reached < singular_residual) return floor_advice(outcome);
  return fmt::format("{} is {:.1e}; {}", deciding_residual(outcome), outcome.reached, causes.slow());
}

std::pair<Status, std::string> verdict(const Outcome& outcome, const Causes& causes) {
  // A singular but consistent system breaks down only once its residual is all rounding.
  const bool is_at_floor = outcome.reached < 1e-13;
  switch (outcome.ending) {
    case Ending::converged:
      break;
    case Ending::monitor:
      return {Status::stopped, "stopped by the monitor"};
    case Ending::limit:
      return {Status::max_iterations, fmt::format("not converged within the limit of {} iterations: {}",
                                                  outcome.iterations, limit_advice(outcome, causes))};
    case Ending::stagnated:
      if (outcome.reached < singular_residual) return {Status::stagnated, floor_advice(outcome)};
      return {Status::stagnated, fmt::format("the residual has stopped falling at {:.1e}: {}",
                                             outcome.reached, causes.singular())};
    case Ending::indefinite:
      if (is_at_floor) return {Status::stagnated, floor_advice(outcome)};
      return {Status::breakdown, causes.indefinite(outcome.iterations + 1)};
    case Ending::diverged:
      if (is_at_floor) return {Status::stagnated, floor_advice(outcome)};
      return {Status::breakdown, "the residual grew without bound: " + causes.singular()};
    case Ending::overflowed:
      return {Status::breakdown,
              "a value left the range of double precision: the solution is too large or too small for it, or "
              "the matrix is "
              "singular; rescale the system"};
  }
  return {Status::converged, ""};
}

void add_warnings(const Outcome& outcome, const SolveOptions& options, Result& result) {
  const double residual =
      result.precond == Preconditioner::jacobi ? outcome.relative.scaled : outcome.relative.plain;
  // Rounding hides any residual smaller than this.
  const double bound = outcome.condition.value_or(0) * std::max(residual, unit_roundoff);
  if (bound > doubtful_error && bound > 1e3 * residual) {
    result.warnings.push_back(
        fmt::format("the condition number is {:.1e} or more, so this small residual does not imply an "
                    "accurate x; a smaller "
                    "rtol shows how many digits hold",
                    outcome.condition.value_or(0)));
  }
  if (options.stop == StopRule::residual &&
      outcome.relative.scaled > std::max(doubtful_error, 1e3 * options.rtol)) {
    result.warnings.push_back(fmt::format(
        "heavy rows hide the others: relative to the diagonal the residual is still {:.1e}; the stop "
        "rule 'both' would go on",
        outcome.relative.scaled));
  }
}

}  // namespace

void check_suits_cg(const MatrixData& matrix) {
  if (matrix.rows != matrix.columns) {
    throw InputError(
        fmt::format("the matrix is not square: it has {} rows and {} columns", matrix.rows, matrix.columns));
  }
  check_symmetry(matrix);
  check_diagonal(matrix.diagonal);
}

void check_options(const SolveOptions& options) {
  for (const auto& [name, value] : {std::pair("rtol", options.rtol), std::pair("atol", options.atol)}) {
    if (!std::isfinite(value) || value < 0) {
      throw InputError(fmt::format("{} must be a finite number, zero or more; got {}", name, value));
    }
  }
  if (const Count limit = options.max_iterations.value_or(0); limit < 0) {
    throw InputError(fmt::format("the iteration limit must be zero or more; got {}", limit));
  }
}

void refuse_not_finite(std::string_view vector, Count row) {
  throw InputError(fmt::format(
      "{} has a value that is not finite, NaN or infinity, in row {} (counted from 1)", vector, row + 1));
}

void explain(const Outcome& outcome, const MatrixData* matrix, const SolveOptions& options, Result& result) {
  std::tie(result.status, result.message) = verdict(outcome, Causes(matrix, result.precond));
  if (result.converged()) add_warnings(outcome, options, result);
}

}  // namespace headrace
