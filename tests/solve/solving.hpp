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
  Preconditioner precond = Preconditioner::automatic;
};

class Solving : public OnEachDevice {
 protected:
  // Also checks what must hold whatever the status.
  Solved solve(const HostCsr& a, const Vector& b, const SolveOptions& options = {},
               Choices choices = {}) const {
    Vector x(a.rows, std::nan(""));
    Solver solver(Matrix(context(), a.view(), {.layout = choices.layout}), {.precond = choices.precond});
    const Result result = solver.solve(b, x, options);
    EXPECT_TRUE(std::ranges::all_of(x, [](double value) { return std::isfinite(value); }));
    EXPECT_TRUE(std::isfinite(result.relative_residual));
    EXPECT_EQ(result.message.empty(), result.converged());
    EXPECT_EQ(std::ssize(result.history), result.iterations + 1);
    return {result, x};
  }

  Solved expect_solved(const HostCsr& a, const Vector& b, const SolveOptions& options = {},
                       Choices choices = {}) const {
    Solved solved = solve(a, b, options, choices);
    EXPECT_EQ(solved.status, Status::converged) << solved.message;
    EXPECT_LE(relative_residual(a, b, solved.x), 1.01 * options.rtol);
    return solved;
  }
};

}  // namespace headrace::testing
