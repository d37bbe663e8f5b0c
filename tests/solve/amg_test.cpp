// Multigrid on the systems that suit it, and on those that have broken other solvers.
#include "solve/solving.hpp"

namespace headrace::testing {
namespace {

class Amg : public Solving {
 protected:
  Solved solve_with(const HostCsr& a, const Vector& b, SolverOptions options,
                    Layout layout = Layout::automatic) const {
    options.precond = Preconditioner::amg;
    Solver solver(Matrix(context(), a.view(), {.layout = layout}), options);
    return expect_solved(solver, a, b, to_residual);
  }

  std::int64_t iterations(const HostCsr& a, const SolverOptions& options = {},
                          Layout layout = Layout::automatic) const {
    return solve_with(a, random_vector(a.rows), options, layout).iterations;
  }
};
RUN_ON_EACH_DEVICE(Amg);

HostCsr identity(int rows) { return plus_diagonal(from_triplets(rows, rows, {}), Vector(rows, 1)); }

// Holds the first row of cells at zero.
HostCsr grounded(const HostCsr& grid, int side) { return plus_diagonal(grid, Vector(side, 1)); }

TEST_P(Amg, NeedsFewIterationsInEveryLayout) {
  for (const HostCsr& a :
       {gallery_matrix("poisson3d", 20), gallery_matrix("diffusion3d", 20), irregular_mesh(90)}) {
    const auto expected = iterations(a, {}, Layout::csr);
    EXPECT_LE(expected, 25);
    for (const Layout layout : {Layout::ellr_t, Layout::packed})
      EXPECT_NEAR(iterations(a, {}, layout), expected, 1) << to_string(layout);
  }
}

TEST_P(Amg, HoldsUpUnderAWindAcrossAnIrregularMesh) {
  constexpr int side = 200;
  const HostCsr mesh = irregular_mesh(side);
  for (const auto& [speed, most] : {std::pair{10.0, 40}, std::pair{1000.0, 115}}) {
    std::vector<Triplet> entries;
    for (const auto [row, column, value] : triplets_of(mesh)) {
      const int across = row % side - column % side;
      const int down = row / side - column / side;
      const double upwind = speed * std::max(0.0, across + 0.4 * down);
      entries.push_back({row, column, value - upwind});
      entries.push_back({row, row, upwind + (row == column && row % side == 0 ? speed : 0)});
    }
    EXPECT_LE(iterations(from_triplets(side * side, side * side, entries)), most) << speed;
  }
}

TEST_P(Amg, WorksOnAReorderedMatrix) {
  const HostCsr a = shuffled(irregular_mesh(290));
  ASSERT_THAT(Matrix(context(), a.view(), {.layout = Layout::packed}).layout_detail(),
              HasSubstr("reordered"));
  EXPECT_LE(iterations(a, {}, Layout::packed), 28);
}

TEST_P(Amg, IterationsHardlyGrowWithTheMesh) {
  EXPECT_LE(iterations(gallery_matrix("poisson2d", 256)), 1.5 * iterations(gallery_matrix("poisson2d", 64)));
}

TEST_P(Amg, TheIdentityAndIsolatedRowsNeedNoLevels) {
  const Solved solved = solve_with(identity(100'000), random_vector(100'000), {});
  EXPECT_EQ(solved.precond_detail, "1 level of 100000 rows");
  EXPECT_LE(solved.iterations, 2);
  EXPECT_EQ(expect_solved(identity(100'000), random_vector(100'000), {}, defaults).iterations, 1);

  const HostCsr mesh = gallery_matrix("poisson2d", 60);
  EXPECT_LE(iterations(side_by_side({identity(3000), mesh, scaled(identity(500), 1e6)})),
            iterations(mesh) + 4);
}

TEST_P(Amg, PenaltyRowsCostNothing) {
  constexpr int side = 60;
  const auto expected = iterations(grounded(neumann_grid(side), side));
  for (const double penalty : {1e8, 1e30, 1e60}) {
    const HostCsr a = plus_diagonal(neumann_grid(side), Vector(side, penalty));
    EXPECT_LE(iterations(a), 1.4 * expected) << penalty;
    // With the boundary at 1 and no source, the solution is 1 everywhere.
    Vector b(a.rows, 0);
    std::fill_n(b.begin(), side, penalty);
    EXPECT_LT(relative_error(solve_with(a, b, {}).x, Vector(a.rows, 1)), 1e-6) << penalty;
  }
}

TEST_P(Amg, CopesWithAJumpOfEightDecades) {
  constexpr int side = 96;
  for (const double jump : {1e8, 1e-8}) {
    // Islands that touch neither each other nor the boundary.
    const auto weight = [&](int x, int y, int axis) {
      const auto is_inside = [](int place) { return place % 24 >= 6 && place % 24 < 18; };
      const int ends_inside =
          (is_inside(x) && is_inside(y)) + (is_inside(x + 1 - axis) && is_inside(y + axis));
      return ends_inside == 2 ? jump : ends_inside == 1 ? 2 * jump / (1 + jump) : 1;
    };
    const HostCsr a = grounded(neumann_grid(side, weight), side);
    const Vector b = reference_product(a, random_vector(a.rows));
    EXPECT_LE(solve_with(a, b, {}).iterations, 25) << jump;
    EXPECT_LE(
        expect_solved(a, Vector(a.rows, 1), {.rtol = 1e-3, .stop = StopRule::both}, with_amg).iterations, 30)
        << jump;
  }
}

TEST_P(Amg, CopesWithAnisotropy) {
  constexpr int side = 100;
  for (const int weak_axis : {0, 1}) {
    const HostCsr a =
        neumann_grid(side, [&](int /*x*/, int /*y*/, int axis) { return axis == weak_axis ? 1e-4 : 1; });
    EXPECT_LE(iterations(grounded(a, side)), 28) << weak_axis;
  }
}

TEST_P(Amg, CopesWithAnisotropicFiniteElements) {
  constexpr int side = 100;
  constexpr double stiffness[] = {-1, 2, -1};
  constexpr double mass[] = {1.0 / 6, 4.0 / 6, 1.0 / 6};
  std::vector<Triplet> triplets;
  for (int node = 0; node < side * side; ++node) {
    for (int near = 0; near < 9; ++near) {
      const int x = node % side + near % 3 - 1, y = node / side + near / 3 - 1;
      const double value = stiffness[near % 3] * mass[near / 3] + 1e-4 * mass[near % 3] * stiffness[near / 3];
      if (x >= 0 && x < side && y >= 0 && y < side) triplets.push_back({node, y * side + x, value});
    }
  }
  EXPECT_LE(iterations(from_triplets(side * side, side * side, triplets)), 35);
}

TEST_P(Amg, SolvesASingularMatrixWithScaledRows) {
  HostCsr a = neumann_grid(100);
  for (int row = 0; row < a.rows; ++row) {
    const auto length = a.row_offsets[row + 1] - a.row_offsets[row];
    for (auto k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) a.values[k] /= length - 1;
  }
  EXPECT_LE(solve_with(a, reference_product(a, random_vector(a.rows)), {}).iterations, 30);
}

TEST_P(Amg, AHubOrARandomGraphDoesNotFillTheLevels) {
  const HostCsr mesh = irregular_mesh(70);
  std::vector<Triplet> triplets = triplets_of(mesh);
  for (int i = 1; i < mesh.rows; ++i)
    triplets.insert(triplets.end(), {{0, i, -1e-3}, {i, 0, -1e-3}, {i, i, 1e-3}, {0, 0, 1e-3}});
  for (const Layout layout : both_paths) {
    EXPECT_LE(iterations(from_triplets(mesh.rows, mesh.rows, triplets), {}, layout), 30);
    EXPECT_LE(iterations(graph_with_hubs(6000), {}, layout), 40);
  }
}

TEST_P(Amg, TheOrderOfARowsEntriesDoesNotMatter) {
  HostCsr a = irregular_mesh(50);
  const Vector b = random_vector(a.rows);
  const Vector expected = solve_with(a, b, {}).x;
  shuffle_within_rows(a);
  EXPECT_TRUE(solve_with(a, b, {}).x == expected);
}

TEST_P(Amg, GivesTheSameBitsEveryTime) {
  for (const HostCsr& a :
       {irregular_mesh(110), gallery_matrix("elasticity3d", 9), gallery_matrix("convection3d", 18)}) {
    const Vector b = random_vector(a.rows);
    const Vector expected = solve(a, b, {}, with_amg).x;
    for (const int threads : {1, 2, 3, 5}) {
      Solver solver(Matrix(Context({.device = GetParam(), .threads = threads}), a.view()),
                    {.precond = Preconditioner::amg});
      EXPECT_TRUE(solve(solver, b).x == expected) << threads;
    }
  }
}

TEST_P(Amg, AThousandSolversLeaveMemoryFlat) {
  const HostCsr a = irregular_mesh(14);
  const Vector b = random_vector(a.rows);
  solve(a, b, {.rtol = 1e-2}, with_amg);
  const std::size_t first_peak = context().memory_usage().peak_bytes;
  for (int cycle = 0; cycle < 1000; ++cycle) ASSERT_TRUE(solve(a, b, {.rtol = 1e-2}, with_amg).converged());
  EXPECT_EQ(context().memory_usage().bytes, 0);
  EXPECT_EQ(context().memory_usage().peak_bytes, first_peak);
}

TEST_P(Amg, FindsNodesWhetherOrNotTheirBlocksAreFull) {
  const HostCsr full = gallery_matrix("elasticity3d", 10);
  std::vector<Triplet> triplets = triplets_of(full);
  std::erase_if(triplets,
                [](const Triplet& t) { return t.row % 3 != t.column % 3 && std::fabs(t.value) < 0.008; });
  const HostCsr thinned =
      plus_diagonal(from_triplets(full.rows, full.rows, triplets), Vector(full.rows, 0.05));
  for (const Layout layout : both_paths) {
    for (const HostCsr* a : {&full, &thinned})
      EXPECT_THAT(solve_with(*a, random_vector(a->rows), {}, layout).precond_detail,
                  HasSubstr("3 unknowns a node"));
    EXPECT_LT(1.3 * iterations(full, {}, layout), iterations(full, {.block_size = 1}, layout));
  }
  for (const int block : {2, 4, 5, 6}) {
    const HostCsr a = with_node_blocks(irregular_mesh(20), block);
    EXPECT_THAT(solve_with(a, random_vector(a.rows), {}, Layout::packed).precond_detail,
                HasSubstr(std::to_string(block) + " unknowns"));
  }
  // Two fields with different stencils, and no coupling between them.
  triplets.clear();
  for (const Triplet& t : triplets_of(gallery_matrix("poisson2d", 31))) {
    triplets.insert(triplets.end(), {{2 * t.row, 2 * t.column, t.value},
                                     {2 * (t.row * 7 % 961) + 1, 2 * (t.column * 7 % 961) + 1, t.value}});
  }
  EXPECT_THAT(solve_with(from_triplets(1922, 1922, triplets), random_vector(1922), {}).precond_detail,
              HasSubstr("2 unknowns"));
  const HostCsr scalar = gallery_matrix("poisson2d", 60);
  EXPECT_THAT(solve_with(scalar, random_vector(scalar.rows), {}).precond_detail, ::testing::EndsWith("rows"));
}

TEST_P(Amg, RigidBodyModesHelpACubeAndRescueABeam) {
  for (const auto& [name, side, gain] : {std::tuple("elasticity3d", 12, 1.3), {"beam3d", 4, 2.0}}) {
    SCOPED_TRACE(name);
    const HostCsr a = gallery_matrix(name, side);
    Vector points = solid_coordinates(a, side);
    const auto with_points = iterations(a, {.coordinates = points});
    EXPECT_LE(with_points, 55);
    Vector translations(3 * a.rows);
    for (int row = 0; row < a.rows; ++row) translations[row % 3 * a.rows + row] = 1;
    EXPECT_LT(gain * with_points, iterations(a, {.block_size = 3, .near_null = translations}));

    // Far from the origin, in other units, and repeated for each unknown.
    Vector repeated;
    for (int row = 0; row < a.rows; ++row) {
      for (int axis = 0; axis < 3; ++axis) repeated.push_back(5e6 + 1e-2 * points[row / 3 * 3 + axis]);
    }
    EXPECT_NEAR(iterations(a, {.coordinates = repeated}, Layout::packed), with_points, 2);
  }
}

// A mast of springs between the points of a lattice, clamped at one end. A spring resists all that is not a
// rigid motion of its two nodes, each of which has three displacements and three rotations.
HostCsr lattice_mast(int side, int height, Vector& points) {
  const int strides[] = {1, side, side * side};
  const int nodes = side * side * height;
  std::vector<Triplet> triplets;
  const auto add_spring = [&](double stiffness, const std::vector<std::pair<int, double>>& stretch) {
    for (const auto& [row, left] : stretch) {
      for (const auto& [column, right] : stretch) triplets.push_back({row, column, stiffness * left * right});
    }
  };
  for (int node = 0; node < nodes; ++node) {
    const int place[] = {node % side, node / side % side, node / side / side};
    points.insert(points.end(), std::begin(place), std::end(place));
    for (int axis = 0; axis < 3; ++axis) {
      if (place[axis] + 1 == (axis == 2 ? height : side)) continue;
      const int a = 6 * node, b = 6 * (node + strides[axis]), next = (axis + 1) % 3, last = (axis + 2) % 3;
      add_spring(10, {{b + axis, 1}, {a + axis, -1}});
      add_spring(1, {{b + next, 1}, {a + next, -1}, {a + 3 + last, -0.5}, {b + 3 + last, -0.5}});
      add_spring(1, {{b + last, 1}, {a + last, -1}, {a + 3 + next, 0.5}, {b + 3 + next, 0.5}});
      for (int turn = 3; turn < 6; ++turn) add_spring(0.1, {{b + turn, 1}, {a + turn, -1}});
    }
  }
  return plus_diagonal(from_triplets(6 * nodes, 6 * nodes, triplets), Vector(6 * side * side, 10));
}

TEST_P(Amg, RigidBodyModesHelpAFrame) {
  Vector points;
  const HostCsr a = lattice_mast(5, 30, points);
  const Vector b = reference_product(a, random_vector(a.rows));
  const Solved without = solve_with(a, b, {});
  EXPECT_THAT(without.precond_detail, HasSubstr("6 unknowns a node"));
  EXPECT_LT(2 * solve_with(a, b, {.coordinates = points}).iterations, without.iterations);
}

TEST_P(Amg, SaysWhenCoordinatesAreOfNoUse) {
  const HostCsr a = with_node_blocks(irregular_mesh(20), 2);
  const Vector b = random_vector(a.rows);
  Vector points = random_vector(3 * 400);
  EXPECT_THAT(solve_with(a, b, {.coordinates = points}).warnings,
              ::testing::ElementsAre(HasSubstr("coordinates were not used")));
  // A plane mesh with a z of its own is the same as one without.
  Vector plane;
  for (int node = 0; node < 400; ++node) {
    plane.insert(plane.end(), {points[3 * node], points[3 * node + 1]});
    points[3 * node + 2] = 0.5;
  }
  const Solved flat = solve_with(a, b, {.coordinates = points});
  EXPECT_THAT(flat.warnings, ::testing::IsEmpty());
  EXPECT_TRUE(flat.x == solve_with(a, b, {.coordinates = plane, .dimensions = 2}).x);
}

TEST_P(Amg, NearNullVectorsFollowAScaledMatrix) {
  // S A S nearly annihilates 1 / S, and not a constant.
  HostCsr a = shuffled(gallery_matrix("poisson2d", 270));
  Vector vector = random_vector(a.rows, 5);
  for (double& value : vector) value = std::exp(value);
  for (int row = 0; row < a.rows; ++row) {
    for (auto k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k)
      a.values[k] /= vector[row] * vector[a.column_indices[k]];
  }
  EXPECT_LE(iterations(a, {.near_null = vector}, Layout::packed), 32);
  // A vector that repeats another adds nothing, and does no harm.
  const Vector once = vector;
  vector.insert(vector.end(), once.begin(), once.end());
  EXPECT_LE(iterations(a, {.near_null = vector}), 36);
}

TEST_P(Amg, MeshOptionsAreChecked) {
  const Matrix matrix(context(), gallery_matrix("elasticity3d", 2).view());
  const auto expect_refusal = [&](const SolverOptions& options, const std::string& cause) {
    EXPECT_THAT([&] { Solver(matrix, options); }, fails_with(cause));
  };
  const Vector ones(54, 1);
  Vector broken = ones;
  broken[7] = std::nan("");
  expect_refusal({.block_size = 4}, "does not divide the matrix's 54 rows");
  expect_refusal({.block_size = 9}, "must be 1 to 8");
  expect_refusal({.coordinates = std::span(ones).first(51)}, "17 points, but the matrix has 54 rows");
  expect_refusal({.coordinates = std::span(ones).first(50)}, "no whole number of points");
  expect_refusal({.block_size = 2, .coordinates = ones},
                 "18 points, but the matrix has 54 rows in nodes of 2");
  expect_refusal({.coordinates = ones, .dimensions = 4}, "1 to 3 dimensions");
  expect_refusal({.coordinates = broken}, "not finite, NaN or infinity, in row 3");
  expect_refusal({.near_null = broken}, "not finite, NaN or infinity, in row 8");
  expect_refusal({.near_null = std::span(ones).first(50)}, "vectors of 54 rows");
  expect_refusal({.coordinates = ones, .near_null = ones}, "not both");
}

}  // namespace
}  // namespace headrace::testing
