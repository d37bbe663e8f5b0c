// Least squares: the x that minimises |b - A x|^2 + damp^2 |x|^2, and of several such the shortest.
// docs/least-squares.md describes the methods and what is checked.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/solver.hpp"

namespace headrace {

// `lsmr` iterates with the columns scaled. `direct` takes factors of the normal equations, or where those are
// dense or too ill-conditioned, of the augmented system.
enum class LstsqMethod { automatic, lsmr, direct };

std::string_view to_string(LstsqMethod method);

struct LstsqProgress {
  std::int64_t iterations = 0;
  // The running |A' r| / |A' b|, of the slowest column.
  double gradient = 1;
  LstsqMethod method = LstsqMethod::automatic;
};

struct LstsqOptions {
  double damp = 0;
  // The estimated relative error of x must be within 100 times this. Where rounding forbids that, an x as
  // good as a stable factorisation's, with three digits or more, will do.
  double rtol = 1e-8;
  LstsqMethod method = LstsqMethod::automatic;
  // Of `lsmr`; 200,000 by default.
  std::optional<std::int64_t> max_iterations;
  // Without scales, the iterates of `lsmr` are the usual ones, as a fit that is to stop early needs them.
  bool scales_columns = true;

  // Called now and then. Returns whether to go on.
  std::function<bool(const LstsqProgress&)> monitor;
  // As in SolverOptions.
  std::function<bool(double share)> factor_monitor;
  std::function<void(std::string_view line)> log;
};

struct LstsqResult {
  Status status = Status::converged;
  // Unless converged, the likely cause and what to try.
  std::string message;
  std::vector<std::string> warnings;

  // For each right-hand side, recomputed from x: |r| with r = b - A x, |A' r - damp^2 x|, and |x|.
  std::vector<double> residual_norms;
  std::vector<double> gradient_norms;
  std::vector<double> solution_norms;
  // Of |x - exact x| / |x| in the worst column, at most 1.
  double error_estimate = 0;
  // Whether the columns of A, with the damping, were found to be dependent.
  bool is_rank_deficient = false;
  // Of the matrix as it was scaled, without its null space. It may be several times off.
  double condition_estimate = 1;
  // Frobenius's, with the damping. For an operator it is estimated.
  double matrix_norm = 0;

  // The last that was tried; never `automatic`.
  LstsqMethod method = LstsqMethod::lsmr;
  // For people, such as "factors of the normal equations, with 1200 entries".
  std::string method_detail;
  std::int64_t iterations = 0;
  // LstsqProgress::gradient, after so many iterations.
  std::vector<LstsqProgress> history;
  // Without what the matrix took to construct.
  double seconds = 0;

  bool converged() const { return status == Status::converged; }
};

// A rectangular map of the user's own. The vectors are as for Operator::apply.
class RectangularOperator {
 public:
  virtual ~RectangularOperator() = default;

  virtual std::int64_t rows() const = 0;
  virtual std::int64_t columns() const = 0;
  virtual bool is_complex() const { return false; }

  // y = A x, and y = A' x with the conjugate transpose.
  virtual void apply(std::span<const double> x, std::span<double> y) const = 0;
  virtual void apply_adjoint(std::span<const double> x, std::span<double> y) const = 0;
};

// b has one or more right-hand sides, one after another, and x as many solutions. Each may be in host or
// device memory, and they do not overlap. x is complex where A or b is. The context has one device.
LstsqResult lstsq(const Matrix& a, ValueView b, MutableValueView x, const LstsqOptions& options = {});
// By `lsmr` alone, and with no scaling.
LstsqResult lstsq(const Context& context, const RectangularOperator& a, ValueView b, MutableValueView x,
                  const LstsqOptions& options = {});

}  // namespace headrace
