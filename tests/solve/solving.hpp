// The fixture of the solver's tests.
#pragma once

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "headrace/gallery.hpp"
#include "headrace/solver.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"
#include "support/matrices.hpp"

namespace headrace::testing {

using ::testing::HasSubstr;

// On a GPU a small matrix in CSR takes the persistent kernel, and in any other layout the separate steps.
inline constexpr Layout both_paths[] = {Layout::csr, Layout::packed};

struct Solved : Result {
  Vector x;
};

struct Choices {
  Layout layout = Layout::automatic;
  Preconditioner precond = Preconditioner::jacobi;
  Method method = Method::automatic;
};

// For counting a method's iterations, without those that check x.
inline const SolveOptions to_residual = {.stop = StopRule::both};

inline constexpr Choices defaults = {.precond = Preconditioner::automatic};
inline constexpr Choices with_amg = {.precond = Preconditioner::amg};

class Solving : public OnEachDevice {
 public:
  // Also checks what must hold whatever the status.
  static Solved solve(Solver& solver, const Vector& b, const SolveOptions& options = {}) {
    Vector x(b.size(), std::nan(""));
    const Result result = solver.solve(b, x, options);
    EXPECT_TRUE(std::ranges::all_of(x, [](double value) { return std::isfinite(value); }));
    EXPECT_TRUE(std::isfinite(result.relative_residual));
    EXPECT_EQ(result.message.empty(), result.converged());
    EXPECT_EQ(std::ssize(result.history), result.iterations + 1);
    return {result, x};
  }

  static Solved expect_solved(Solver& solver, const HostCsr& a, const Vector& b,
                              const SolveOptions& options = {}) {
    return checked(a, b, options, solve(solver, b, options));
  }

 protected:
  Context context_of(int parts) const {
    return parts == 1 ? context() : Context({.device = GetParam() + ":0,0"});
  }

  Solved solve(const HostCsr& a, const Vector& b, const SolveOptions& options = {},
               Choices choices = {}) const {
    Solver solver(Matrix(context(), a.view(), {.layout = choices.layout}),
                  {.method = choices.method, .precond = choices.precond});
    return solve(solver, b, options);
  }

  Solved expect_solved(const HostCsr& a, const Vector& b, const SolveOptions& options = {},
                       Choices choices = {}) const {
    return checked(a, b, options, solve(a, b, options, choices));
  }

 private:
  static Solved checked(const HostCsr& a, const Vector& b, const SolveOptions& options, Solved solved) {
    EXPECT_EQ(solved.status, Status::converged) << solved.message;
    EXPECT_LE(relative_residual(a, b, solved.x), 1.01 * options.rtol);
    return solved;
  }
};

}  // namespace headrace::testing
