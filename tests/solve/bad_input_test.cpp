// Each hard or wrong system gets the right answer or a message that names the cause.

#include <sys/mman.h>

#include "headrace/device_vector.hpp"
#include "solve/solving.hpp"

namespace headrace::testing {
namespace {

class BadInput : public Solving {
 protected:
  void expect_refusal(const HostCsr& a, const std::string& cause) const {
    EXPECT_THAT([&] { Solver(Matrix(context(), a.view()), {.method = Method::cg}); }, fails_with(cause));
  }
};
RUN_ON_EACH_DEVICE(BadInput);

TEST_P(BadInput, AZeroRightSideGivesZero) {
  const Vector guess(25, 3);
  const Solved solved = solve(irregular_mesh(5), Vector(25, 0), {.guess = guess});
  EXPECT_TRUE(solved.converged());
  EXPECT_EQ(solved.iterations, 0);
  EXPECT_EQ(solved.x, Vector(25, 0));
}

TEST_P(BadInput, AnExactGuessIsKept) {
  const HostCsr a = gallery_matrix("poisson2d", 9);
  const Vector exact(a.rows, 3);
  const Solved solved = solve(a, reference_product(a, exact), {.rtol = 0, .guess = exact});
  EXPECT_TRUE(solved.converged());
  EXPECT_EQ(solved.iterations, 0);
  EXPECT_EQ(solved.x, exact);
}

TEST_P(BadInput, AWildGuessOnlyCostsTime) {
  const HostCsr a = irregular_mesh(9);
  for (const double size : {1e12, 1e40, 1e300}) {
    const Vector guess(a.rows, size);
    expect_solved(a, random_vector(a.rows), {.max_iterations = 5000, .guess = guess});
  }
}

TEST_P(BadInput, TheSmallestSystems) {
  for (const Preconditioner precond :
       {Preconditioner::automatic, Preconditioner::amg, Preconditioner::cholesky, Preconditioner::lu}) {
    EXPECT_TRUE(solve(HostCsr(), {}, {}, {.precond = precond}).converged());
    expect_solved(from_rows({{-4}}), {2}, {}, {.precond = precond});
    EXPECT_THAT(solve(from_rows({{0}}), {2}, {}, {.precond = precond}).message, HasSubstr("is empty"));
  }
  for (const Layout layout : both_paths) {
    EXPECT_TRUE(solve(HostCsr(), {}, {}, {layout}).converged());
    EXPECT_EQ(solve(from_rows({{4}}), {2}, {}, {layout}).x, Vector{0.5});
    EXPECT_EQ(solve(from_rows({{-4}}), {2}, {}, {layout}).x, Vector{-0.5});
    EXPECT_THAT(solve(from_rows({{0}}), {2}, {}, {layout}).message,
                HasSubstr("row 1 (counted from 1) is empty"));
  }
}

TEST_P(BadInput, VectorsAndOptionsAreChecked) {
  const HostCsr a = from_rows({{2, 1}, {1, 2}});
  const Vector b = {1, 1};
  const Vector infinite = {HUGE_VAL, 0};
  const Vector short_guess = {1};
  EXPECT_THAT([&] { solve(a, {1, std::nan("")}); },
              fails_with("b has a value that is not finite, NaN or infinity, in row 2"));
  EXPECT_THAT([&] { solve(a, b, {.guess = infinite}); },
              fails_with("the guess has a value that is not finite"));
  EXPECT_THAT([&] { solve(a, {1, 2, 3}); },
              fails_with("b has the wrong length: 3 values, but the matrix has 2 rows"));
  EXPECT_THAT([&] { solve(a, b, {.guess = short_guess}); }, fails_with("the guess has the wrong length"));
  EXPECT_THAT([&] { solve(a, b, {.rtol = -1}); }, fails_with("rtol"));
  EXPECT_THAT([&] { solve(a, b, {.atol = std::nan("")}); }, fails_with("atol"));
  EXPECT_THAT([&] { solve(a, b, {.max_iterations = -1}); }, fails_with("limit"));
}

TEST_P(BadInput, CgRefusesAnUnsuitableMatrix) {
  expect_refusal(from_rows({{1, 2, 3}, {4, 5, 6}}), "not square: it has 2 rows and 3 columns");
  expect_refusal(from_rows({{4, 1}, {2, 4}}), "row 1, column 2 holds 1, but row 2, column 1 holds 2");
  expect_refusal(gallery_matrix("convection3d", 6), "not symmetric");
  expect_refusal(from_rows({{4, 0}, {1, 4}}), "only its lower triangle");
  expect_refusal(from_rows({{4, 1}, {0, 4}}), "only its upper triangle");
  expect_refusal(from_rows({{4, 1}, {1, 0}}), "row 2 (counted from 1) is zero or missing");
  expect_refusal(from_triplets(2, 2, {{0, 0, 0}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1}}),
                 "row 1 (counted from 1) is zero");
  expect_refusal(from_rows({{4, 1}, {1, -4}}), "negative in row 2 and positive in row 1");
}

TEST_P(BadInput, AsymmetryByRoundingIsAccepted) {
  HostCsr a = irregular_mesh(20);
  const Vector noise = random_vector(a.nonzeros());
  for (int k = 0; k < a.nonzeros(); ++k) a.values[k] *= 1 + 1e-8 * noise[k];
  for (const Choices choices : {Choices(), with_amg})
    EXPECT_EQ(expect_solved(a, random_vector(a.rows), {.rtol = 1e-11}, choices).method, Method::cg);
}

TEST_P(BadInput, ANegativeDefiniteMatrixIsAsGoodAsAPositiveOne) {
  const HostCsr a = irregular_mesh(20);
  const Vector b = random_vector(a.rows);
  for (const Preconditioner precond :
       {Preconditioner::jacobi, Preconditioner::amg, Preconditioner::cholesky}) {
    EXPECT_EQ(expect_solved(scaled(a, -1), b, {}, {.precond = precond}).iterations,
              solve(a, b, {}, {.precond = precond}).iterations);
  }
}

TEST_P(BadInput, CgBreaksDownOnAnIndefiniteMatrix) {
  std::vector<Triplet> triplets = triplets_of(gallery_matrix("poisson2d", 70));
  for (int i = 0; i < 4900; ++i) triplets.push_back({i, i, -0.05});
  const HostCsr a = from_triplets(4900, 4900, triplets);
  const Vector b = random_vector(a.rows);
  for (const Layout layout : both_paths) {
    const Solved solved = solve(a, b, {}, {.layout = layout, .method = Method::cg});
    EXPECT_EQ(solved.status, Status::breakdown);
    EXPECT_THAT(solved.message, HasSubstr("indefinite"));
    EXPECT_NEAR(relative_residual(a, b, solved.x), solved.relative_residual, 1e-12);
    EXPECT_NEAR(solved.relative_residual, std::ranges::min(solved.history), 1e-12);
  }
}

TEST_P(BadInput, TheUnitsDoNotMatter) {
  const HostCsr a = irregular_mesh(16);
  const Vector b = random_vector(a.rows);
  for (const Preconditioner precond :
       {Preconditioner::none, Preconditioner::jacobi, Preconditioner::amg, Preconditioner::cholesky}) {
    const auto expected = solve(a, b, {}, {.precond = precond}).iterations;
    for (const auto& [a_unit, b_unit] : {std::pair(1e150, 1e150),
                                         {1e-150, 1e-150},
                                         {1e150, 1e-150},
                                         {1e-150, 1e150},
                                         {1, 1e300},
                                         {1, 1e-295},
                                         {1e300, 1e300},
                                         {1e-300, 1e-300}}) {
      SCOPED_TRACE(::testing::Message() << a_unit << ", " << b_unit << ", " << to_string(precond));
      Vector scaled_b = b;
      for (double& value : scaled_b) value *= b_unit;
      for (const Layout layout : both_paths) {
        EXPECT_NEAR(expect_solved(scaled(a, a_unit), scaled_b, {}, {layout, precond}).iterations, expected,
                    1);
      }
    }
  }
}

TEST_P(BadInput, ASolutionOutOfRangeIsNotConverged) {
  const HostCsr a = irregular_mesh(5);
  EXPECT_THAT(solve(scaled(a, 1e-200), Vector(25, 1e200)).message, HasSubstr("range of double precision"));
  EXPECT_THAT(solve(scaled(a, 1e200), Vector(25, 1e-200)).message, HasSubstr("range of double precision"));
}

TEST_P(BadInput, AnUnreachableToleranceNamesOneThatIs) {
  const HostCsr a = gallery_matrix("diffusion3d", 12);
  const Vector b = random_vector(a.rows);
  for (const Layout layout : both_paths) {
    for (const double rtol : {1e-17, 1e-30, 0.0}) {
      const Solved solved = solve(a, b, {.rtol = rtol, .stop = StopRule::both}, {layout});
      ASSERT_EQ(solved.status, Status::stagnated) << solved.message;
      const double named = std::stod(solved.message.substr(solved.message.find("rtol ") + 5));
      EXPECT_LT(named, 1e-11);
      EXPECT_GE(named, 2e-15);
      EXPECT_TRUE(solve(a, b, {.rtol = named, .stop = StopRule::both}, {layout}).converged());
    }
  }
}

TEST_P(BadInput, PenaltyRowsDoNotHideTheInterior) {
  constexpr int side = 14;
  for (const double penalty : {1e8, 1e12, 1e30}) {
    SCOPED_TRACE(penalty);
    std::vector<Triplet> triplets = triplets_of(irregular_mesh(side));
    Vector b = random_vector(side * side);
    for (int node = 0; node < side; ++node) {
      triplets.push_back({node, node, penalty});
      b[node] = penalty * (1 + 0.1 * node);
    }
    const HostCsr a = from_triplets(side * side, side * side, triplets);
    const Vector exact = direct_solution(a, b);
    for (const Layout layout : both_paths) {
      EXPECT_LT(relative_error(expect_solved(a, b, {}, {layout}).x, exact), 1e-6);
      for (const Preconditioner precond : {Preconditioner::amg, Preconditioner::cholesky})
        EXPECT_LT(relative_error(expect_solved(a, b, {}, {layout, precond}).x, exact), 1e-6);
      const Solved plain = solve(a, b, {}, {layout, Preconditioner::none});
      EXPECT_TRUE(plain.converged() ? relative_error(plain.x, exact) < 1e-6
                                    : plain.message.ends_with("use the preconditioner jacobi"))
          << plain.message;
    }
    // The penalty rows reach their rounding floor at once, while the others still gain.
    for (const int limit : {10, 30, 50}) {
      EXPECT_THAT(solve(a, b, {.max_iterations = limit}).message, HasSubstr("raise the limit"));
    }
    if (penalty < 1e12) continue;
    EXPECT_THAT(solve(a, b, {.stop = StopRule::residual}).warnings,
                ::testing::Contains(HasSubstr("heavy rows")));
  }
}

TEST(CpuContext, RefusesDeviceMemory) {
  // To the host, a GPU's memory is a mapping that cannot be read.
  void* page = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const std::span far(static_cast<double*>(page), 2);
  const HostCsr a = from_rows({{2, 0}, {0, 3}});
  Vector near = {1, 1};
  for (const char* device : {"cpu", "cpu:0,0"}) {
    const Context context({.device = device});
    Matrix matrix(context, a.view());
    Solver solver(matrix);
    const std::span far_offsets(static_cast<int*>(page), 3);
    const std::function<void()> calls[] = {
        [&] { Matrix(context, {2, 2, far_offsets, a.column_indices, a.values}); },
        [&] { Matrix(context, {2, 2, a.row_offsets, a.column_indices, far}); },
        [&] { matrix.update_values(far); },
        [&] { matrix.multiply(far, near); },
        [&] { matrix.multiply(near, far); },
        [&] { Solver(matrix, {.near_null = far}); },
        [&] { solver.solve(far, near); },
        [&] { solver.solve(near, far); },
        [&] { solver.solve(near, near, {.guess = far}); },
        [&] { solver.precondition(near, far); },
        [&] { DeviceVector(context, far); },
        [&] { DeviceVector(context, near).copy_to(far); }};
    for (const auto& call : calls) EXPECT_THAT(call, fails_with("not in host memory"));
  }
  munmap(page, 4096);
}

}  // namespace
}  // namespace headrace::testing
