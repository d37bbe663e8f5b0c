#include "solve/diagnosis.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include <fmt/format.h>

#include "solve/plan/notes.hpp"
#include "solve/precond/catalog.hpp"
#include "solve/refusals.hpp"

namespace headrace {
namespace {

// A residual that stalls above this is not rounding on a well-posed system.
constexpr double singular_residual = 1e-3;
// A sum of b above this share of its size is more than a file's rounding.
constexpr double suspect_inconsistency = 1e-7;
// The scaled residual past which a user of the plain one is warned.
constexpr double doubtful_residual = 1e-2;

// With no preconditioner, a diagonal that varies by these factors explains a slow solve, and a failed one.
constexpr double slowing_spread = 100;
constexpr double ruinous_spread = 1e10;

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
  Causes(const MatrixData* matrix, const Attempt& tried)
      : method_(tried.method), name_(name_of(tried)), traits_(traits_of(tried.precond)) {
    if (matrix == nullptr) return;
    const DiagonalSurvey& diagonal = matrix->diagonal;
    empty_row_ = diagonal.empty_row;
    if (traits_.is_diagonal && !traits_.needs_entries)
      spread_ = diagonal.largest_scale.value / diagonal.smallest_scale.value;
  }

  std::string hardness() const {
    if (spread_ > ruinous_spread) return uneven_diagonal();
    if (empty_row_) return "the matrix is singular: " + empty_row();
    std::string cause = "the matrix is too ill-conditioned for this b; check the boundary conditions";
    if (method_ == Method::cg || traits_.is_exact) return cause;
    if (method_ == Method::pipelined_cg) return "the system needs the accuracy of the method cg, or " + cause;
    return fmt::format("{} does not suit the matrix, or {}", name_, cause);
  }

  std::string conditioning(const Outcome& outcome) const {
    if (empty_row_ && outcome.relative.plain > singular_residual) return hardness();
    const std::string condition =
        outcome.least_condition > 1e8
            ? fmt::format(", with a condition number of {:.0e} or more", outcome.least_condition)
            : "";
    return fmt::format(
        "x cannot be shown to be accurate, whatever its residual: the matrix is too ill-conditioned for "
        "{}{}. {}",
        traits_.is_exact ? "double precision" : name_, condition,
        spread_ > slowing_spread ? "Use the preconditioner jacobi"
        : traits_.is_exact ? "Look for a region that only weak links hold, or a shift near an eigenvalue"
                           : "The method direct may do better");
  }

  std::string indefinite(Count iteration) const {
    if (spread_ > ruinous_spread) return uneven_diagonal();
    if (method_ == Method::minres)
      return "the preconditioner is not positive definite, as the method minres needs; use the method gmres";
    return fmt::format("the matrix{} is indefinite or too ill-conditioned, as iteration {} showed; {}{}",
                       traits_.is_users ? " or the preconditioner" : "", iteration,
                       empty_row_ ? empty_row() + "; otherwise " : "",
                       "the method cg needs a definite matrix, so use the method auto");
  }

  // A sentence to add.
  std::string where_singular(const Outcome& outcome) const {
    if (empty_row_) return ". Its " + empty_row();
    if (!outcome.dependent_row) return "";
    return fmt::format(". Its row {} (counted from 1) depends on the others", *outcome.dependent_row + 1);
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

  Method method_;
  std::string name_;
  Traits traits_;
  FirstSeen empty_row_;
  // Of a diagonal that no preconditioner evens out.
  double spread_ = 1;
};

std::string limit_advice(const Outcome& outcome, const Causes& causes) {
  if (outcome.is_past_residual) {
    return fmt::format("the residual is {:.1e}, but x has not yet been shown to be accurate; {}",
                       outcome.relative.plain, causes.slow());
  }
  const bool has_parted = outcome.running < 0.1 * outcome.reached;
  if (has_parted && outcome.reached < singular_residual) return floor_advice(outcome);
  return fmt::format("{} is {:.1e}; {}", deciding_residual(outcome), outcome.reached, causes.slow());
}

std::string inconsistency_of(const Outcome& outcome) {
  const auto [row, rows, share, parts] = outcome.inconsistency;
  const std::string cause =
      rows == 1 ? fmt::format("row {} (counted from 1) is empty, and b must be zero there", row + 1)
                : fmt::format(
                      "b must add up to zero over the {} rows connected to row {} (counted from 1), but its "
                      "sum there is {:.1e} of its size",
                      rows, row + 1, share);
  return "b is not consistent with it: " + cause +
         (parts > 1 ? fmt::format("; the matrix has {} such parts", parts) : "");
}

std::pair<Status, std::string> verdict(const Outcome& outcome, const Causes& causes) {
  switch (outcome.ending) {
    case Ending::converged:
      break;
    case Ending::monitor:
      return {Status::stopped, "stopped by the monitor"};
    case Ending::limit:
      return {Status::max_iterations, fmt::format("not converged within the limit of {} iterations: {}",
                                                  outcome.iterations, limit_advice(outcome, causes))};
    case Ending::ill_conditioned:
      return {Status::stagnated, causes.conditioning(outcome)};
    case Ending::inconsistent:
      if (outcome.is_singular) {
        return {
            Status::stagnated,
            fmt::format(
                "the matrix is singular to working precision, and b is not consistent with it: the residual "
                "stays at {:.1e}; check the boundary conditions{}",
                outcome.relative.plain, causes.where_singular(outcome))};
      }
      return {Status::stagnated,
              fmt::format(
                  "the matrix is singular, and {}. x is a least-squares solution, whose residual is {:.1e}",
                  inconsistency_of(outcome), outcome.relative.plain)};
    case Ending::slow:
    case Ending::stalled:
    case Ending::stagnated:
      if (outcome.is_at_floor || (outcome.ending == Ending::stagnated && outcome.reached < singular_residual))
        return {Status::stagnated, floor_advice(outcome)};
      return {Status::stagnated, fmt::format("the residual has stopped falling at {:.1e}: {}",
                                             outcome.reached, causes.hardness())};
    case Ending::indefinite:
      // A singular but consistent system breaks down only once its residual is all rounding.
      if (outcome.is_at_floor) return {Status::stagnated, floor_advice(outcome)};
      return {Status::breakdown, causes.indefinite(outcome.iterations + 1)};
    case Ending::diverged:
      if (outcome.is_at_floor) return {Status::stagnated, floor_advice(outcome)};
      return {Status::breakdown, "the residual grew without bound: " + causes.hardness()};
    case Ending::beyond_single:
      return {Status::breakdown,
              "the solution is too large or too small for single precision; give x in double precision"};
    case Ending::overflowed:
      return {Status::breakdown,
              "a value left the range of double precision: the solution is too large or too small for it; "
              "rescale the system"};
  }
  return {Status::converged, ""};
}

void add_warnings(const Outcome& outcome, const Causes& causes, const SolveOptions& options, Result& result) {
  if (outcome.is_singular) {
    result.warnings.push_back(fmt::format(
        "the matrix behaves as if it had a null space; x is then one of many solutions, and the error "
        "estimate leaves out their differences{}",
        causes.where_singular(outcome)));
  }
  if (options.stop == StopRule::residual &&
      outcome.relative.scaled > std::max(doubtful_residual, 1e3 * options.rtol)) {
    result.warnings.push_back(fmt::format(
        "heavy rows hide the others: relative to the diagonal the residual is still {:.1e}; the stop "
        "rule 'accurate' would go on",
        outcome.relative.scaled));
  }
}

}  // namespace

void explain(const Outcome& outcome, const MatrixData* matrix, const Attempt& attempt,
             const SolveOptions& options, Result& result) {
  const Causes causes(matrix, attempt);
  std::tie(result.status, result.message) = verdict(outcome, causes);
  if (outcome.ending != Ending::inconsistent && outcome.inconsistency.share > suspect_inconsistency) {
    const Inconsistency& sums = outcome.inconsistency;
    result.message += fmt::format(
        ". The {} rows connected to row {} (counted from 1) add up to nearly zero, and b does not: a "
        "boundary "
        "condition may be missing there",
        sums.rows, sums.row + 1);
  }
  if (result.converged()) add_warnings(outcome, causes, options, result);
  if (matrix == nullptr) return;
  if (std::string advice = one_triangle_advice(*matrix); !advice.empty())
    result.warnings.push_back(std::move(advice));
}

}  // namespace headrace
