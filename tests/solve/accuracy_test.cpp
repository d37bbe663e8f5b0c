// The default stop rule: `converged` is said of a right x, and of no other.
#include "headrace/io.hpp"
#include "solve/solving.hpp"
#include "solve/wrapped_matrix.hpp"
#include "support/hard_systems.hpp"
#include "support/test_data.hpp"

namespace headrace::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;

class Accuracy : public Solving {
 protected:
  static void expect_right(const KnownSystem& system, const Solved& solved) {
    EXPECT_TRUE(solved.converged()) << system.name << ": " << solved.message;
    EXPECT_LE(system.error_of(solved.x), 2e-6) << system.name;
    EXPECT_LE(solved.error_estimate, 1e-6) << system.name;
  }

  static void expect_right_or_failure(const KnownSystem& system, const Solved& solved) {
    if (solved.converged()) return expect_right(system, solved);
    EXPECT_THAT(solved.message, AllOf(Not(HasSubstr("singular")), Not(HasSubstr("consistent"))))
        << system.name;
  }
};
RUN_ON_EACH_DEVICE(Accuracy);

HostCsr hilbert(int order) {
  std::vector<Vector> rows(order);
  for (int i = 0; i < order; ++i) {
    for (int j = 0; j < order; ++j) rows[i].push_back(1.0 / (i + j + 1));
  }
  return from_rows(rows);
}

// A rod that nothing holds. Straight lines are its null vectors.
HostCsr free_rod(int rows) {
  std::vector<Triplet> triplets;
  constexpr double weights[] = {1, -2, 1};
  const Vector stiffness = random_vector(rows);
  for (int first = 0; first + 2 < rows; ++first) {
    for (int k = 0; k < 9; ++k)
      triplets.push_back(
          {first + k / 3, first + k % 3, (2 + stiffness[first]) * weights[k / 3] * weights[k % 3]});
  }
  return from_triplets(rows, rows, triplets);
}

HostCsr with_scaled_rows(const HostCsr& a) {
  std::vector<Triplet> triplets = triplets_of(a);
  const Vector scales = random_vector(a.rows, 4);
  for (Triplet& entry : triplets) entry.value *= 2 + scales[entry.row];
  return from_triplets(a.rows, a.columns, triplets);
}

TEST_P(Accuracy, HardSystemsAreSolvedWithNoOptions) {
  for (const int side : {30, 110}) {
    for (const KnownSystem& system : hard_systems(side)) {
      const Solved solved = solve(system.a, system.b, {}, defaults);
      expect_right(system, solved);
      EXPECT_THAT(solved.warnings, IsEmpty()) << system.name;
      EXPECT_LT(solved.iterations, 5000) << system.name;
    }
  }
}

TEST_P(Accuracy, EveryLayoutGivesTheRightX) {
  for (const Layout layout : {Layout::csr, Layout::ellr_t, Layout::packed}) {
    for (const KnownSystem& system : hard_systems(20))
      expect_right(system, solve(system.a, system.b, {}, {layout, Preconditioner::automatic}));
  }
}

TEST_P(Accuracy, ANamedMethodIsRightOrFailsAndIsNeverReplaced) {
  int converged = 0;
  for (const KnownSystem& system : hard_systems(20)) {
    for (const Preconditioner precond : {Preconditioner::none, Preconditioner::jacobi, Preconditioner::amg}) {
      for (const Method method :
           {Method::cg, Method::pipelined_cg, Method::minres, Method::gmres, Method::bicgstab}) {
        SCOPED_TRACE(::testing::Message() << to_string(method) << ", " << to_string(precond));
        try {
          const Solved solved =
              solve(system.a, system.b, {.max_iterations = 700}, {.precond = precond, .method = method});
          expect_right_or_failure(system, solved);
          EXPECT_EQ(solved.method, method);
          EXPECT_EQ(solved.precond, precond);
          converged += solved.converged() ? 1 : 0;
        } catch (const InputError& refusal) {
          EXPECT_THAT(refusal.what(), HasSubstr("auto"));
        }
      }
    }
  }
  EXPECT_GT(converged, 70);
}

TEST_P(Accuracy, TheOtherRulesStopAtTheResidual) {
  const KnownSystem system = hard_systems(10).front();
  for (const StopRule rule : {StopRule::both, StopRule::residual}) {
    const Solved solved = solve(system.a, system.b, {.stop = rule});
    EXPECT_TRUE(solved.converged());
    EXPECT_GT(system.error_of(solved.x), 0.5);
  }
  const Solved rough = solve(system.a, system.b, {.atol = 1e-6});
  EXPECT_TRUE(rough.converged());
  EXPECT_GT(system.error_of(rough.x), 0.5);
}

TEST_P(Accuracy, AWrongGuessWithASmallResidualIsNotKept) {
  const KnownSystem system = layered_diffusion(30, 0x1p-33);
  const Vector guess = solve(system.a, system.b, {.stop = StopRule::residual}).x;
  ASSERT_GT(system.error_of(guess), 0.5);
  for (const Choices choices : {defaults, with_amg, Choices()})
    expect_right(system, solve(system.a, system.b, {.guess = guess}, choices));
  const KnownSystem link = hard_systems(10).front();
  const Vector near = solve(link.a, link.b, to_residual).x;
  const Solved unchecked = solve(link.a, link.b, {.max_iterations = 0, .guess = near});
  EXPECT_EQ(unchecked.status, Status::max_iterations);
  EXPECT_THAT(unchecked.message, HasSubstr("not yet been shown to be accurate"));
}

TEST_P(Accuracy, AComponentWithNoLoadIsZeroWhateverTheGuess) {
  const HostCsr a = side_by_side({irregular_mesh(12), gallery_matrix("poisson2d", 12)});
  Vector b = random_vector(a.rows);
  std::fill(b.begin() + 144, b.end(), 0);
  const Vector guess(a.rows, 1);
  const Vector x = expect_solved(a, b, {.guess = guess}, defaults).x;
  EXPECT_EQ(Vector(x.begin() + 144, x.end()), Vector(144, 0));
}

TEST_P(Accuracy, ManyComponentsOfAllSizesEachGetTheirDigits) {
  constexpr int components = 300;
  const HostCsr one = gallery_matrix("poisson2d", 5);
  KnownSystem system = {
      "many", side_by_side(std::vector(components, one)), {}, whole_numbers(25 * components), components};
  for (int row = 0; row < system.a.rows; ++row) system.x[row] *= std::exp2(-row / 25);
  system.b = reference_product(system.a, system.x);
  for (const Choices choices : {defaults, with_amg})
    expect_right(system, solve(system.a, system.b, {}, choices));
}

TEST_P(Accuracy, AHubDoesNotHideAWeakGrounding) {
  constexpr int rows = 3000;
  std::vector<Triplet> triplets = {{0, 0, 0x1p-24}};
  for (int i = 1; i < rows; ++i) {
    for (const int other : {0, i / 2})
      triplets.insert(triplets.end(), {{i, i, 1}, {other, other, 1}, {i, other, -1}, {other, i, -1}});
  }
  KnownSystem system = {"hub", from_triplets(rows, rows, triplets), {}, whole_numbers(rows)};
  system.b = reference_product(system.a, system.x);
  for (const Layout layout : both_paths) {
    for (const Preconditioner precond : {Preconditioner::jacobi, Preconditioner::amg})
      expect_right(system, solve(system.a, system.b, {}, {layout, precond}));
  }
}

TEST_P(Accuracy, APenaltyOnTheDivergenceDoesNotHideTheRest) {
  // Velocities on the faces of a grid's cells. Each row adds up to zero, and no link is weak.
  constexpr int side = 40;
  constexpr int faces = side * (side - 1);
  std::vector<Triplet> triplets;
  for (int cell = 0; cell < side * side; ++cell) {
    const int x = cell % side;
    const int y = cell / side;
    std::vector<std::pair<int, double>> fluxes;
    for (const int end : {0, 1}) {
      if (x + end > 0 && x + end < side) fluxes.emplace_back((x + end - 1) * side + y, 2 * end - 1);
      if (y + end > 0 && y + end < side) fluxes.emplace_back(faces + (y + end - 1) * side + x, 2 * end - 1);
    }
    for (const auto& [i, u] : fluxes) {
      for (const auto& [j, v] : fluxes) triplets.push_back({i, j, u * v});
    }
  }
  constexpr double viscosity = 0x1p-36;
  for (int face = 0; face < 2 * faces; ++face) {
    triplets.push_back({face, face, 2 * viscosity});
    if (face % side > 0)
      triplets.insert(triplets.end(), {{face, face - 1, -viscosity}, {face - 1, face, -viscosity}});
  }
  KnownSystem system = {
      "penalty", from_triplets(2 * faces, 2 * faces, triplets), {}, whole_numbers(2 * faces)};
  system.b = reference_product(system.a, system.x);
  expect_right_or_failure(system, solve(system.a, system.b, {.max_iterations = 1000}, with_amg));
  expect_right(system, solve(system.a, system.b, {}, defaults));
}

TEST_P(Accuracy, ATrussDoesNotHideAWeakBay) {
  // Pinned bars along the axes and one diagonal, clamped at the first column. A shear mixes the two
  // directions, so that no entry shows the mechanism.
  constexpr int side = 30;
  for (const double shear : {0.0, 0.5}) {
    std::vector<Triplet> triplets;
    const auto add_bar = [&](int x, int y, int dx, int dy) {
      const double stiffness = dx + dy == 2 && x == side / 2 ? 0x1p-30 : 1;
      const double along[] = {dx + shear * dy, dy - shear * dx};
      const int ends[] = {2 * ((x - 1) * side + y), 2 * ((x + dx - 1) * side + y + dy)};
      for (int k = 0; k < 16; ++k) {
        const int from = ends[k / 8], to = ends[k / 4 % 2], i = k / 2 % 2, j = k % 2;
        if (from >= 0 && to >= 0)
          triplets.push_back({from + i, to + j, (from == to ? 1 : -1) * stiffness * along[i] * along[j]});
      }
    };
    for (int node = 0; node < side * side; ++node) {
      for (const auto& [dx, dy] : {std::pair(1, 0), {0, 1}, {1, 1}}) {
        if (node / side + dx < side && node % side + dy < side) add_bar(node / side, node % side, dx, dy);
      }
    }
    constexpr int rows = 2 * side * (side - 1);
    for (const Vector& x : {Vector(rows, 1), whole_numbers(rows)}) {
      KnownSystem system = {"truss", from_triplets(rows, rows, triplets), {}, x};
      system.b = reference_product(system.a, x);
      for (const Choices choices : {defaults, with_amg})
        expect_right(system, solve(system.a, system.b, {}, choices));
    }
  }
}

TEST_P(Accuracy, ALooseToleranceStillFindsAWeakGrounding) {
  KnownSystem system = {
      "Robin", plus_diagonal(neumann_grid(64), Vector(64, 0x1p-39)), {}, random_vector(64 * 64)};
  for (double& value : system.x) value = std::round(4 * value + 0.5);
  system.b = reference_product(system.a, system.x);
  const Solved solved = solve(system.a, system.b, {.rtol = 1e-5}, defaults);
  EXPECT_TRUE(solved.converged()) << solved.message;
  EXPECT_LE(system.error_of(solved.x), 1e-3);
}

TEST_P(Accuracy, ASmallLoadMustBeConsistentToo) {
  const HostCsr a = side_by_side({gallery_matrix("poisson2d", 20), neumann_grid(20)});
  Vector b(800, 1);
  std::fill(b.begin() + 400, b.end(), 1e-10);
  for (const Choices choices : {defaults, with_amg})
    EXPECT_THAT(solve(a, b, {}, choices).message,
                HasSubstr("add up to zero over the 400 rows connected to row 401"));
  const HostCsr flow = side_by_side({gallery_matrix("convection3d", 4), from_triplets(2, 2, {})});
  EXPECT_THAT(solve(flow, Vector(flow.rows, 1), {}, defaults).message,
              HasSubstr("row 65 (counted from 1) is empty"));
}

TEST_P(Accuracy, NewValuesMayBringWeakLinks) {
  const KnownSystem system = layered_diffusion(60, 0x1p-30);
  const KnownSystem even = layered_diffusion(60, 1);
  for (const Preconditioner precond : {Preconditioner::amg, Preconditioner::cholesky}) {
    for (const Reuse reuse : {Reuse::automatic, Reuse::refresh, Reuse::keep}) {
      Solver solver(Matrix(context(), even.a.view()), {.precond = precond});
      expect_right(even, solve(solver, even.b));
      solver.update_values(system.a.values, reuse);
      expect_right(system, solve(solver, system.b));
    }
  }
}

TEST_P(Accuracy, ManyRightSidesAreRightToo) {
  for (const KnownSystem& system : hard_systems(20)) {
    Vector b = random_vector(2 * system.a.rows);
    b.insert(b.end(), system.b.begin(), system.b.end());
    Vector x(b.size());
    const std::vector<Result> results = Solver(Matrix(context(), system.a.view())).solve_many(3, b, x);
    EXPECT_TRUE(results[0].converged() && results[1].converged()) << system.name;
    expect_right(system, {results[2], Vector(x.end() - system.a.rows, x.end())});
  }
}

TEST_P(Accuracy, AnOperatorIsCheckedWithoutItsEntries) {
  for (const KnownSystem& system : {layered_diffusion(10, 0x1p-28), hard_systems(10).front()}) {
    Solver solver(context(), std::make_shared<WrappedMatrix>(context(), system.a));
    for (const Vector& guess : {Vector(), Vector(system.a.rows, 0)}) {
      const Solved solved = solve(solver, system.b, {.guess = guess});
      EXPECT_TRUE(solved.converged()) << solved.message;
      EXPECT_LT(system.error_of(solved.x), 1e-5) << system.name;
    }
  }
}

TEST_P(Accuracy, OrdinarySystemsTakeNoFurtherIteration) {
  const std::pair<HostCsr, Choices> systems[] = {
      {gallery_matrix("poisson3d", 24), with_amg},
      {gallery_matrix("diffusion3d", 24), with_amg},
      {gallery_matrix("elasticity3d", 10), with_amg},
      {plus_diagonal(irregular_mesh(60), Vector(3600, 1)), Choices()}};
  for (const auto& [a, choices] : systems) {
    const Vector b(a.rows, 1);
    EXPECT_EQ(expect_solved(a, b, {}, choices).iterations,
              expect_solved(a, b, to_residual, choices).iterations);
  }
  const HostCsr free = neumann_grid(70);
  const Vector b = reference_product(free, random_vector(free.rows));
  EXPECT_LE(expect_solved(free, b, {}, with_amg).iterations,
            expect_solved(free, b, to_residual, with_amg).iterations + 2);
}

TEST_P(Accuracy, ARandomRightSideSparesASeriesOfSolvesTheCheck) {
  const HostCsr a = gallery_matrix("poisson2d", 40);
  const Vector b(a.rows, 1);
  const Vector zero(a.rows, 0);
  Solver solver(Matrix(context(), a.view()), {.precond = Preconditioner::jacobi});
  const std::int64_t plain = expect_solved(solver, a, b, to_residual).iterations;
  EXPECT_GT(expect_solved(solver, a, b).iterations, 1.2 * plain);
  const Solved first = expect_solved(solver, a, b, {.guess = zero});
  EXPECT_EQ(first.iterations, plain);
  EXPECT_EQ(expect_solved(solver, a, b, {.guess = first.x}).iterations, 0);
}

TEST_P(Accuracy, TheSameCallGivesTheSameBitsWhateverCameBefore) {
  const HostCsr a = gallery_matrix("elasticity3d", 5);
  const Vector b = reference_product(a, random_vector(a.rows));
  const Vector guess = random_vector(a.rows, 2);
  for (const Preconditioner precond :
       {Preconditioner::jacobi, Preconditioner::amg, Preconditioner::cholesky}) {
    for (const SolveOptions& options : {SolveOptions(), SolveOptions{.guess = guess}}) {
      Solver solver(Matrix(context(), a.view()), {.precond = precond});
      const Solved first = expect_solved(solver, a, b, options);
      expect_solved(solver, a, guess, {.guess = b});
      const Solved again = expect_solved(solver, a, b, options);
      EXPECT_TRUE(again.x == first.x) << to_string(precond);
      EXPECT_EQ(again.iterations, first.iterations) << to_string(precond);
      EXPECT_EQ(again.error_estimate, first.error_estimate) << to_string(precond);
    }
  }
}

TEST_P(Accuracy, TheErrorFollowsTheTolerance) {
  KnownSystem system = {"rod", bending_rod(60), {}, whole_numbers(60)};
  system.b = reference_product(system.a, system.x);
  for (const double rtol : {1e-4, 1e-6, 1e-11, 1e-16, 0.0}) {
    const Solved solved = solve(system.a, system.b, {.rtol = rtol});
    EXPECT_TRUE(solved.converged()) << rtol << ": " << solved.message;
    EXPECT_LE(system.error_of(solved.x), std::max(100 * rtol, 1e-12)) << rtol;
    EXPECT_LE(solved.error_estimate, std::max(100 * rtol, 1e-12)) << rtol;
  }
}

TEST_P(Accuracy, EveryResultHasAnEstimate) {
  KnownSystem system = {"grid", gallery_matrix("poisson2d", 50), {}, whole_numbers(2500)};
  system.b = reference_product(system.a, system.x);
  for (const Choices choices : {Choices(), with_amg, Choices{.method = Method::bicgstab}}) {
    for (const SolveOptions& options : {to_residual, SolveOptions{.max_iterations = 6}}) {
      const Solved solved = solve(system.a, system.b, options, choices);
      EXPECT_GT(solved.error_estimate, system.error_of(solved.x) / 30);
      EXPECT_LT(solved.error_estimate, system.error_of(solved.x) * 3000);
    }
  }
  EXPECT_EQ(solve(system.a, Vector(2500, 0)).error_estimate, 0);
}

TEST_P(Accuracy, AMatrixBeyondDoublePrecisionIsNamed) {
  const KnownSystem layers = layered_diffusion(20, 1e-18);
  for (const auto& [a, b] :
       {std::pair(hilbert(20), reference_product(hilbert(20), Vector(20, 1))), {layers.a, layers.b}}) {
    const Solved solved = solve(a, b, {}, defaults);
    EXPECT_EQ(solved.status, Status::stagnated);
    EXPECT_THAT(solved.message,
                AllOf(HasSubstr("too ill-conditioned for double precision"), Not(HasSubstr("singular"))));
    EXPECT_GT(solved.error_estimate, 1e-3);
    EXPECT_LT(solved.iterations, 2000);
  }
}

TEST_P(Accuracy, AnyNullSpaceIsLeftOut) {
  for (const HostCsr& a :
       {free_rod(40), with_scaled_rows(neumann_grid(20)), from_rows({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}})}) {
    Vector b = reference_product(a, random_vector(a.rows));
    for (const Choices choices : {defaults, Choices()}) {
      const Solved solved = expect_solved(a, b, {}, choices);
      EXPECT_LT(std::ranges::max(solved.x), 100);
      EXPECT_LE(solved.error_estimate, 1e-6);
    }
    // Its sum stays zero.
    b.front() += 0.01;
    b[1] -= 0.01;
    const Solved inconsistent = solve(a, b, {}, defaults);
    EXPECT_EQ(inconsistent.status, Status::stagnated);
    EXPECT_THAT(inconsistent.message, HasSubstr("singular to working precision, and b is not consistent"));
    EXPECT_FALSE(solve(a, b, {.max_iterations = 5000}).converged());
  }
  const HostCsr rod = free_rod(40);
  EXPECT_THAT(solve(rod, reference_product(rod, random_vector(40)), {}, {.precond = Preconditioner::cholesky})
                  .warnings,
              ElementsAre(HasSubstr("null space")));
}

TEST_P(Accuracy, ADenseMatrixOfLowRankIsSolved) {
  constexpr int rows = 10;
  constexpr int rank = 5;
  constexpr int entries = 2 * rows * rank;
  for (int seed = 0; seed < 12; ++seed) {
    const Vector factors = random_vector(entries, seed);
    std::vector<Triplet> triplets;
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < rows; ++j) {
        double value = 0;
        for (int k = 0; k < rank; ++k) value += factors[i * rank + k] * factors[(rows + j) * rank + k];
        triplets.push_back({i, j, value});
      }
    }
    const HostCsr a = from_triplets(rows, rows, triplets);
    expect_solved(a, reference_product(a, random_vector(rows, seed)), {}, defaults);
  }
}

TEST_P(Accuracy, RoundingDoesNotLendASingularMatrixASolution) {
  // The columns of a Markov chain's generator add up to zero, but for their rounding.
  for (int seed = 0; seed < 6; ++seed) {
    std::vector<Triplet> triplets;
    const std::vector<Triplet> grid = triplets_of(neumann_grid(30));
    const Vector rates = random_vector(std::ssize(grid), seed);
    for (std::size_t k = 0; k < grid.size(); ++k) {
      const auto [row, column, value] = grid[k];
      if (row != column)
        triplets.insert(triplets.end(), {{row, column, -2 - rates[k]}, {column, column, 2 + rates[k]}});
    }
    const HostCsr a = from_triplets(900, 900, triplets);
    Vector b = reference_product(a, random_vector(900, seed));
    for (double& value : b) value += 1e-6;
    for (const Choices choices : {defaults, with_amg})
      EXPECT_FALSE(solve(a, b, {.max_iterations = 3000}, choices).converged()) << seed;
  }
}

TEST_P(Accuracy, AMonitorCanStopTheCheck) {
  const KnownSystem system = layered_diffusion(30, 0x1p-33);
  const std::int64_t plain = solve(system.a, system.b, to_residual).iterations;
  const Solved solved = solve(
      system.a, system.b, {.monitor = [&](const Progress& progress) { return progress.iterations <= plain; }},
      {Layout::packed});
  EXPECT_EQ(solved.status, Status::stopped);
  EXPECT_GT(solved.iterations, plain);
}

TEST_P(Accuracy, SolvesThePublicHardMatrices) {
  SKIP_WITHOUT_TEST_DATA();
  if (!std::filesystem::exists(test_data() / "hard-matrices"))
    GTEST_SKIP() << "the test data has no hard-matrices";
  for (const ManifestRow& row : read_manifest(test_data() / "hard-matrices")) {
    if (row.at("kind") == "complex" || std::stoi(row.at("rows")) > 20'000) continue;
    const HostCsr a = read_matrix(test_data() / "hard-matrices" / row.at("file"));
    const Vector b = random_vector(a.rows);
    const Solved solved = solve(a, b, {}, defaults);
    EXPECT_TRUE(solved.converged()) << row.at("file") << ": " << solved.message;
    EXPECT_LE(relative_residual(a, b, solved.x), 1e-8) << row.at("file");
  }
}

}  // namespace
}  // namespace headrace::testing
