// Solves A x = b.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/context.hpp"
#include "headrace/matrix.hpp"
#include "headrace/operator.hpp"

namespace headrace {

enum class Method { automatic, cg };

// `custom` is what a Result reports for SolverOptions::custom_precond.
enum class Preconditioner { automatic, none, jacobi, custom };

// With r = b - A x, and D = |diag A| or the row's largest entry where that is zero:
//   residual  |r| <= max(rtol |b|, atol)
//   both      that, and unless atol is met also |r / D| <= rtol |b / D|, so that no heavy row hides the
//   others
enum class StopRule { both, residual };

enum class Status {
  converged,       // the rule holds for the residual recomputed from x, with room for its rounding
  max_iterations,  // the limit was reached
  stagnated,       // the residual has stopped falling, or is lost in rounding
  breakdown,       // the method does not suit the system
  stopped          // by the monitor
};

// As the command line spells them, with "auto" for `automatic`.
std::string_view to_string(Method method);
std::string_view to_string(Preconditioner preconditioner);
std::string_view to_string(Status status);
std::string_view to_string(StopRule rule);

struct SolverOptions {
  Method method = Method::automatic;
  Preconditioner precond = Preconditioner::automatic;
  // Symmetric and definite. Takes the place of `precond`.
  std::shared_ptr<const Operator> custom_precond;
};

struct Progress {
  std::int64_t iterations = 0;
  // The method's running estimate of |r| / |b|.
  double relative_residual = 1;
};

struct SolveOptions {
  double rtol = 1e-8;
  double atol = 0;
  // 200,000 by default.
  std::optional<std::int64_t> max_iterations;
  StopRule stop = StopRule::both;
  // Where to start, in host or device memory; zero if empty. It may be x itself.
  std::span<const double> guess;
  // Called after each batch of iterations, whose size depends on the device. Returns whether to go on.
  std::function<bool(const Progress&)> monitor;
};

// In seconds. A Result's `upload` and `setup` include what the Matrix and the Solver took to construct.
struct Timings {
  double upload = 0;
  double setup = 0;
  double solve = 0;
  double download = 0;
};

struct Result {
  Status status = Status::converged;
  // Unless converged, the likely cause and what to try.
  std::string message;
  std::vector<std::string> warnings;

  std::int64_t iterations = 0;
  // |r| / |b| and |r / D| / |b / D|, recomputed from the x that was written. Zero where b is.
  double relative_residual = 0;
  double scaled_residual = 0;
  // The running |r| / |b| at the start and after each iteration.
  std::vector<double> history;
  // Of the preconditioned matrix, from below. There is none before the first iteration.
  std::optional<double> condition_estimate;

  // Never `automatic`.
  Method method = Method::cg;
  Preconditioner precond = Preconditioner::none;
  Timings seconds;
  // What one iteration reads and writes, a user's operators aside.
  std::int64_t bytes_per_iteration = 0;

  bool converged() const { return status == Status::converged; }
};

// One thread at a time may use a solver and its matrix.
class Solver {
 public:
  // Shares the matrix. Throws InputError where it is plain that no method here suits it.
  explicit Solver(const Matrix& matrix, const SolverOptions& options = {});
  // The operator must be symmetric and definite. Its diagonal is unknown, so D is the identity and there is
  // no Jacobi preconditioner.
  Solver(const Context& context, std::shared_ptr<const Operator> matrix, const SolverOptions& options = {});
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  // b and x may each be in host or device memory, and may be the same. x is only written. After an
  // interruption it is the last iterate, whose error is smallest in A's norm; after another failure, that
  // with the smallest residual. Throws InputError for a wrong length or a value that is not finite.
  Result solve(std::span<const double> b, std::span<double> x, const SolveOptions& options = {});

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace headrace
