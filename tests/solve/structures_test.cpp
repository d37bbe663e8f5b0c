// Multigrid on one structure, written in each of the ways that programs assemble it.
#include <numeric>

#include "solve/solving.hpp"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;

struct Problem {
  HostCsr a;
  Vector b;
  Vector points;
};

// Of steel, under its weight and a wind.
Problem solid(const char* name, int side) {
  Problem problem = {scaled(gallery_matrix(name, side), 2e11)};
  problem.points = solid_coordinates(problem.a, side);
  for (int row = 0; row < problem.a.rows; ++row) problem.b.push_back(1e3 * (1 + row % 3));
  return problem;
}

Problem beam() { return solid("beam3d", 3); }

// `rows` lists the old row of each new one. It has a point for each.
Problem picked(const Problem& from, const std::vector<int>& rows) {
  std::vector<int> new_of_old(from.a.rows, -1);
  Problem to;
  for (const int row : rows) {
    new_of_old[row] = static_cast<int>(to.b.size());
    to.b.push_back(from.b[row]);
    to.points.insert(to.points.end(), &from.points[row / 3 * 3], &from.points[row / 3 * 3] + 3);
  }
  std::vector<Triplet> entries;
  for (const auto [row, column, value] : triplets_of(from.a)) {
    if (new_of_old[row] >= 0 && new_of_old[column] >= 0)
      entries.push_back({new_of_old[row], new_of_old[column], value});
  }
  to.a = from_triplets(static_cast<int>(rows.size()), static_cast<int>(rows.size()), entries);
  return to;
}

std::vector<int> by_node(const Problem& problem) {
  std::vector<int> rows(problem.a.rows);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

std::vector<int> by_direction(std::vector<int> rows) {
  std::ranges::stable_sort(rows, {}, [](int row) { return row % 3; });
  return rows;
}

// A plane of symmetry along the whole body.
bool is_on_rollers(const Problem& problem, int row) {
  return row % 3 == 1 && problem.points[row] == problem.points[1];
}

std::vector<int> off_rollers(const Problem& problem) {
  std::vector<int> rows = by_node(problem);
  std::erase_if(rows, [&](int row) { return is_on_rollers(problem, row); });
  return rows;
}

enum class Support { identity, penalty, row_alone };

Problem on_rollers(Problem problem, Support support, double displacement = 0) {
  std::vector<Triplet> entries;
  for (const auto [row, column, value] : triplets_of(problem.a)) {
    if (row == column && is_on_rollers(problem, row)) {
      entries.push_back({row, row, support == Support::penalty ? 1e30 : 1});
      problem.b[row] = displacement * entries.back().value;
    } else if (support == Support::penalty ||
               (!is_on_rollers(problem, row) &&
                (support == Support::row_alone || !is_on_rollers(problem, column)))) {
      entries.push_back({row, column, value});
    }
  }
  problem.a = from_triplets(static_cast<int>(problem.a.rows), static_cast<int>(problem.a.rows), entries);
  return problem;
}

Problem rescaled(Problem problem, const Vector& scales) {
  for (int row = 0; row < problem.a.rows; ++row) {
    problem.b[row] *= scales[row];
    for (auto k = problem.a.row_offsets[row]; k < problem.a.row_offsets[row + 1]; ++k)
      problem.a.values[k] *= scales[row] * scales[problem.a.column_indices[k]];
  }
  return problem;
}

// Between 0.1 and 10.
Vector random_scales(std::int64_t rows, bool may_negate) {
  Vector scales = random_vector(rows, 3);
  const Vector signs = random_vector(rows, 4);
  for (int row = 0; row < rows; ++row)
    scales[row] = std::copysign(std::pow(10, scales[row]), may_negate ? signs[row] : 1);
  return scales;
}

Problem without_zeros(Problem problem) {
  std::vector<Triplet> entries = triplets_of(problem.a);
  std::erase_if(entries, [](const Triplet& entry) { return std::fabs(entry.value) < 1e-3; });
  problem.a = from_triplets(static_cast<int>(problem.a.rows), static_cast<int>(problem.a.rows), entries);
  return problem;
}

class Structures : public Solving {
 protected:
  static SolveOptions roughly() { return {.rtol = 1e-6, .stop = StopRule::both}; }

  Solver solver_of(const Problem& problem, SolverOptions options = {}) const {
    options.precond = Preconditioner::amg;
    return Solver(Matrix(context(), problem.a.view()), options);
  }
  Solved solve_with(const Problem& problem, const SolverOptions& options = {}) const {
    Solver solver = solver_of(problem, options);
    return expect_solved(solver, problem.a, problem.b, roughly());
  }
  double iterations(const Problem& problem, const SolverOptions& options = {}) const {
    return static_cast<double>(solve_with(problem, options).iterations);
  }
  Vector exact(const Problem& problem) const {
    Solver solver(Matrix(context(), problem.a.view()), {.method = Method::direct});
    return solve(solver, problem.b).x;
  }
};
RUN_ON_EACH_DEVICE(Structures);

TEST_P(Structures, ASlenderOneGetsItsRotationsFromTheMatrix) {
  Problem problem = beam();
  const Solved solved = solve_with(problem);
  EXPECT_THAT(solved.precond_detail, HasSubstr("rotations from the matrix"));
  EXPECT_LE(solved.iterations, 1.5 * iterations(problem, {.coordinates = problem.points}));
  EXPECT_TRUE(solve_with(problem).x == solved.x);

  for (const double factor : {-1.0, 1e-150, 1e150}) {
    const Problem other = {scaled(problem.a, factor), problem.b};
    EXPECT_NEAR(iterations(other), solved.iterations, 3) << factor;
  }
}

TEST_P(Structures, RotationsAreFoundAcrossParts) {
  const Problem problem = beam();
  Solver solver(Matrix(context_of(2), problem.a.view()), {.precond = Preconditioner::amg});
  const Solved solved = expect_solved(solver, problem.a, problem.b, roughly());
  EXPECT_THAT(solved.precond_detail, HasSubstr("rotations from the matrix"));
  EXPECT_LE(solved.iterations, 1.2 * iterations(problem));
}

TEST_P(Structures, ACompactOneIsSparedTheSearch) {
  EXPECT_THAT(solve_with(solid("elasticity3d", 12)).precond_detail, Not(HasSubstr("rotations")));
}

TEST_P(Structures, InAPlaneHaveOneRotation) {
  // A truss of bars along the sides and the diagonals of squares.
  const int height = 5;
  const int nodes = 200 * height;
  Problem truss = {.b = Vector(2 * nodes, 1)};
  std::vector<Triplet> entries;
  for (int node = 0; node < nodes; ++node) {
    const int column = node / height;
    truss.points.insert(truss.points.end(),
                        {static_cast<double>(column), static_cast<double>(node % height)});
    for (const auto& [x, y] : {std::pair(0, 1), {1, 0}, {1, 1}, {1, -1}}) {
      const int other = node + x * height + y;
      if (other >= nodes || node % height + y < 0 || node % height + y >= height) continue;
      const std::pair<int, int> stretch[] = {
          {2 * node, -x}, {2 * node + 1, -y}, {2 * other, x}, {2 * other + 1, y}};
      for (const auto& [i, left] : stretch) {
        for (const auto& [j, right] : stretch) entries.push_back({i, j, 1.0 * left * right});
      }
    }
  }
  truss.a = plus_diagonal(from_triplets(2 * nodes, 2 * nodes, entries), Vector(2 * height, 1));
  Solver with_points = solver_of(truss, {.coordinates = truss.points, .dimensions = 2});
  Solver without = solver_of(truss);
  const SolveOptions options = {.rtol = 1e-4, .stop = StopRule::both};
  EXPECT_LE(expect_solved(without, truss.a, truss.b, options).iterations,
            1.6 * expect_solved(with_points, truss.a, truss.b, options).iterations);
}

TEST_P(Structures, UnknownsMayComeByDirection) {
  for (const Problem& problem : {beam(), without_zeros(beam())}) {
    const Problem sorted = picked(problem, by_direction(by_node(problem)));
    const Solved solved = solve_with(sorted);
    EXPECT_THAT(solved.precond_detail, HasSubstr("3 unknowns a node, regrouped"));
    EXPECT_EQ(solved.levels.front().rows, problem.a.rows);
    EXPECT_LE(solved.iterations, 1.1 * iterations(problem));
    // With a point for each node, and for each unknown.
    const double with_points = iterations(problem, {.coordinates = problem.points});
    EXPECT_NEAR(iterations(sorted, {.coordinates = problem.points}), with_points, 2);
    EXPECT_NEAR(iterations(sorted, {.coordinates = sorted.points}), with_points, 2);
  }
}

TEST_P(Structures, SupportsMayBeWrittenInAnyWay) {
  for (const Problem& free : {beam(), solid("elasticity3d", 9), without_zeros(solid("elasticity3d", 9))}) {
    const double most = 1.3 * iterations(on_rollers(free, Support::identity));
    EXPECT_LE(iterations(on_rollers(free, Support::penalty)), most);
    EXPECT_LE(iterations(on_rollers(free, Support::row_alone)), most);
    EXPECT_LE(iterations(picked(free, off_rollers(free))), most);
    EXPECT_LE(iterations(picked(free, by_direction(off_rollers(free)))), most);
  }
}

TEST_P(Structures, MayLackAnyOneUnknown) {
  const Problem whole = solid("elasticity3d", 9);
  const double most = 1.3 * iterations(whole);
  for (const int missing : {0, 1300, 1301, 2699}) {
    std::vector<int> rows = by_node(whole);
    rows.erase(rows.begin() + missing);
    EXPECT_LE(iterations(picked(whole, rows)), most) << missing;
  }
}

TEST_P(Structures, EveryFormGivesTheRightAnswerForManyLoadsAndNewValues) {
  const Problem free = beam();
  const Problem eliminated = picked(free, by_direction(off_rollers(free)));
  for (Problem problem : {free, eliminated, on_rollers(free, Support::row_alone, 1e-6),
                          rescaled(eliminated, random_scales(eliminated.a.rows, false))}) {
    Solver solver = solver_of(problem);
    for (const Reuse reuse : {Reuse::automatic, Reuse::refresh, Reuse::rebuild}) {
      const Vector expected = exact(problem);
      Vector b = problem.b;
      b.resize(3 * b.size());
      std::ranges::copy(problem.b, b.end() - problem.a.rows);
      Vector x(b.size());
      for (const Result& result : solver.solve_many(3, b, x))
        EXPECT_TRUE(result.converged()) << result.message;
      EXPECT_LE(relative_error(std::span(x).last(problem.a.rows), expected), 1e-6);
      EXPECT_LE(relative_error(solve(solver, problem.b).x, expected), 1e-6);

      for (int row = 0; row < problem.a.rows; ++row) {
        for (auto k = problem.a.row_offsets[row]; k < problem.a.row_offsets[row + 1]; ++k)
          problem.a.values[k] *= problem.a.column_indices[k] == row ? 2.00001 : 2;
      }
      solver.update_values(problem.a.values, reuse);
    }
  }
}

TEST_P(Structures, RowsThatWereClearedAloneLeaveTheResultInTheUsersTerms) {
  Problem problem = on_rollers(solid("elasticity3d", 6), Support::row_alone, 1e-7);
  // As assembly rounds it.
  for (std::size_t k = 0; k < problem.a.values.size(); k += 7) problem.a.values[k] *= 1 + 1e-15;
  Solver solver(Matrix(context(), problem.a.view()));
  const Solved solved = expect_solved(solver, problem.a, problem.b, roughly());
  EXPECT_EQ(solved.method, Method::cg);
  EXPECT_NEAR(solved.relative_residual, relative_residual(problem.a, problem.b, solved.x), 1e-12);

  Vector x(problem.a.rows);
  const Vector guess(x.size(), 1e-6);
  EXPECT_TRUE(solver.solve(problem.b, x, {.guess = guess}).converged());
  EXPECT_DOUBLE_EQ(x[1], 1e-7);
  EXPECT_LE(relative_error(x, exact(problem)), 1e-6);

  Solver factors(Matrix(context(), problem.a.view()), {.method = Method::direct});
  EXPECT_LE(relative_error(solve(solver, problem.b, {.transpose = true}).x,
                           solve(factors, problem.b, {.transpose = true}).x),
            1e-6);
  EXPECT_NEAR(solver.log_determinant().log_magnitude, factors.log_determinant().log_magnitude, 1e-6);
}

TEST_P(Structures, NewValuesMayReleaseRowsThatWereCleared) {
  const HostCsr mesh = irregular_mesh(20);
  HostCsr held = mesh;
  for (auto k = held.row_offsets[0]; k < held.row_offsets[1]; ++k) held.values[k] = k == 0 ? 1 : 0;
  const Vector b = random_vector(mesh.rows);
  Solver solver(Matrix(context(), held.view()));
  EXPECT_EQ(expect_solved(solver, held, b).method, Method::cg);
  HostCsr skew = mesh;
  skew.values[1] /= 2;
  for (const HostCsr& a : {mesh, skew, held}) {
    solver.update_values(a.values);
    expect_solved(solver, a, b);
  }
}

TEST_P(Structures, CoordinatesAreMatchedToTheMatrix) {
  Problem problem = beam();
  const Solved right = solve_with(problem, {.coordinates = problem.points});
  EXPECT_THAT(right.warnings, IsEmpty());
  using Point = std::array<double, 3>;
  const std::function<Point(const double*)> mistakes[] = {
      [](const double* p) { return Point{p[2], p[1], p[0]}; },
      [](const double* p) { return Point{p[0], -p[1], 1000 * p[2]}; },
      [](const double* p) { return Point{p[0] + p[2], p[1], p[2] - p[0]}; }};
  for (const auto& mistake : mistakes) {
    Vector points;
    for (int row = 0; row < problem.a.rows; row += 3)
      std::ranges::copy(mistake(&problem.points[row]), std::back_inserter(points));
    const Solved mended = solve_with(problem, {.coordinates = points});
    EXPECT_NEAR(mended.iterations, right.iterations, 2);
    EXPECT_THAT(mended.warnings, ElementsAre(HasSubstr("were matched")));
  }

  const Solved unrelated = solve_with(problem, {.coordinates = random_vector(problem.a.rows)});
  EXPECT_EQ(unrelated.iterations, iterations(problem));
  EXPECT_THAT(unrelated.warnings, ElementsAre(HasSubstr("do not fit the matrix")));
}

TEST_P(Structures, DiffusionMayHaveItsUnknownsScaledAndNegated) {
  for (const HostCsr& a :
       {gallery_matrix("poisson3d", 18), gallery_matrix("diffusion3d", 18), irregular_mesh(90)}) {
    const Problem plain = {a, Vector(a.rows, 1)};
    for (const bool may_negate : {false, true}) {
      const Solved solved = solve_with(rescaled(plain, random_scales(a.rows, may_negate)));
      EXPECT_THAT(solved.precond_detail, ::testing::EndsWith("rows, rescaled"));
      EXPECT_LE(solved.iterations, 1.3 * iterations(plain) + 1);
    }
  }
}

TEST_P(Structures, ASolidMayHaveItsUnknownsScaledAndNegated) {
  const Problem plain = solid("elasticity3d", 9);
  for (const bool may_negate : {false, true})
    EXPECT_LE(iterations(rescaled(plain, random_scales(plain.a.rows, may_negate))), 1.3 * iterations(plain));
}

// Adds to a solid a lattice of slender beams, which stands on the nodes of one of its long edges. A beam's
// ends have rotations too.
Problem with_frame(const Problem& body, int storeys) {
  const auto solid_nodes = static_cast<int>(body.a.rows / 3);
  Vector points = body.points;
  std::vector<int> joints;
  for (int node = 0; node < solid_nodes; ++node) {
    if (points[3 * node + 1] == points[1] && points[3 * node + 2] == points[2]) joints.push_back(node);
  }
  const auto bays = static_cast<int>(joints.size());
  const double step = points[3 * joints[1]] - points[3 * joints[0]];
  for (int i = 0; i < storeys * bays; ++i) {
    joints.push_back(solid_nodes + i);
    for (int axis = 0; axis < 3; ++axis) points.push_back(points[3 * joints[i] + axis] - 0.4 * axis * step);
  }

  // Off that edge, or the frame would swing about it.
  int brace = joints[0];
  while (std::ranges::binary_search(joints, brace)) ++brace;

  Problem problem;
  std::vector<int> first_rows;
  for (int node = 0; 3 * node < std::ssize(points); ++node) {
    first_rows.push_back(static_cast<int>(problem.b.size()));
    for (int i = 0; i < (node == brace || std::ranges::binary_search(joints, node) ? 6 : 3); ++i) {
      problem.b.push_back(i < 3 ? 1e3 * (1 + i) : 0);
      problem.points.insert(problem.points.end(), &points[3 * node], &points[3 * node] + 3);
    }
  }
  std::vector<Triplet> entries;
  for (const auto [row, column, value] : triplets_of(body.a))
    entries.push_back({first_rows[row / 3] + row % 3, first_rows[column / 3] + column % 3, value});
  const auto add_strain = [&](double stiffness, const std::vector<std::pair<int, double>>& terms) {
    for (const auto& [row, left] : terms) {
      for (const auto& [column, right] : terms) entries.push_back({row, column, stiffness * left * right});
    }
  };
  const auto add_beam = [&](int from, int to) {
    const auto half = [&](int axis) { return (points[3 * to + axis] - points[3 * from + axis]) / 2; };
    const int p = first_rows[from];
    const int q = first_rows[to];
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3;
      const int k = (i + 2) % 3;
      add_strain(2e10 * step, {{q + i, 1},
                               {p + i, -1},
                               {p + 3 + j, -half(k)},
                               {q + 3 + j, -half(k)},
                               {p + 3 + k, half(j)},
                               {q + 3 + k, half(j)}});
      add_strain(2e7 * step * step * step, {{q + 3 + i, 1}, {p + 3 + i, -1}});
    }
  };
  add_beam(brace, joints[bays]);
  for (int i = 0; i < std::ssize(joints); ++i) {
    if (i % bays > 0) add_beam(joints[i - 1], joints[i]);
    if (i >= bays) add_beam(joints[i - bays], joints[i]);
  }
  const auto rows = static_cast<int>(problem.b.size());
  problem.a = from_triplets(rows, rows, entries);
  return problem;
}

TEST_P(Structures, ASolidMayCarryAFrame) {
  const Problem alone = beam();
  const double plain = iterations(alone, {.coordinates = alone.points});
  // With the taller one, most nodes have six unknowns.
  for (const int storeys : {4, 40}) {
    const Problem problem = with_frame(alone, storeys);
    const Solved solved = solve_with(problem);
    EXPECT_THAT(solved.precond_detail, HasSubstr("6 a joint")) << storeys;
    EXPECT_LE(solved.iterations, 2 * plain) << storeys;
    EXPECT_LE(iterations(problem, {.coordinates = problem.points}), 2 * plain) << storeys;

    Solver solver = solver_of(problem);
    const Problem stiffer = rescaled(problem, Vector(problem.a.rows, 2));
    solver.update_values(stiffer.a.values, Reuse::refresh);
    EXPECT_LT(relative_error(solve(solver, stiffer.b).x, exact(stiffer)), 1e-6) << storeys;
  }
}

TEST_P(Structures, SupportsAndMassesAreNoJoints) {
  const Problem problem = beam();
  for (const Problem& form : {problem, on_rollers(problem, Support::identity),
                              Problem{plus_diagonal(problem.a, Vector(problem.a.rows, 1e6)), problem.b}})
    EXPECT_THAT(solve_with(form).precond_detail, Not(HasSubstr("joint")));
}

TEST_P(Structures, AFramesNodesMayEachHaveAxesOfTheirOwn) {
  // Stiff along three of each node's six axes, and soft along the rest.
  const HostCsr mesh = irregular_mesh(30);
  const auto rows = static_cast<int>(6 * mesh.rows);
  const Vector angles = random_vector(mesh.rows);
  const auto iterations_with = [&](double turn, int parts) {
    // Turns unknown i and i + 3.
    const auto axis = [&](int node, int i, int own) {
      const double angle = turn * angles[node];
      return i % 3 != own % 3 ? 0 : i == own ? std::cos(angle) : i < own ? std::sin(angle) : -std::sin(angle);
    };
    std::vector<Triplet> entries;
    for (const auto [row, column, value] : triplets_of(mesh)) {
      for (int e = 0; e < 36; ++e) {
        double sum = 0;
        for (int own = 0; own < 6; ++own)
          sum += (own < 3 ? 1e4 : 1) * axis(row, e / 6, own) * axis(column, e % 6, own);
        entries.push_back({6 * row + e / 6, 6 * column + e % 6, value * sum});
      }
    }
    Vector vectors(6 * rows);
    for (int i = 0; i < 6 * rows; ++i) vectors[i] = axis(i % rows / 6, i % 6, i / rows);
    const HostCsr a = from_triplets(rows, rows, entries);
    Solver solver(Matrix(context_of(parts), a.view(), {.block_size = 6}),
                  {.precond = Preconditioner::amg, .near_null = vectors});
    return expect_solved(solver, a, Vector(rows, 1), roughly()).iterations;
  };
  for (const int parts : {1, 2}) EXPECT_LE(iterations_with(3, parts), 1.5 * iterations_with(0, 1));
}

}  // namespace
}  // namespace headrace::testing
