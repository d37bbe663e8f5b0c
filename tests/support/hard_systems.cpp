#include "support/hard_systems.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace headrace::testing {
namespace {

KnownSystem with_solution(std::string name, HostCsr a, Vector x, int components = 1) {
  Vector b = reference_product(a, x);
  return {std::move(name), std::move(a), std::move(b), std::move(x), components};
}

// Five points, with this much more taken from upstream.
HostCsr grid(int side, double flow = 0) {
  std::vector<Triplet> triplets;
  for (int node = 0; node < side * side; ++node) {
    triplets.push_back({node, node, 4 + 2 * flow});
    for (const int step : {1, side}) {
      if (node / step % side == 0) continue;
      triplets.insert(triplets.end(), {{node, node - step, -1 - flow}, {node - step, node, -1}});
    }
  }
  return from_triplets(side * side, side * side, triplets);
}

// Powers of two over twelve decades.
Vector random_scales(std::int64_t size, int seed) {
  Vector scales = random_vector(size, seed);
  for (double& scale : scales) scale = std::exp2(std::round(20 * scale));
  return scales;
}

KnownSystem scaled_columns(int side) {
  std::vector<Triplet> triplets = triplets_of(grid(side));
  const Vector scales = random_scales(side * side, 2);
  for (Triplet& entry : triplets) entry.value *= scales[entry.column];
  return with_solution("scaled columns", from_triplets(side * side, side * side, triplets),
                       whole_numbers(side * side));
}

KnownSystem scrambled_flow(int side) {
  const int rows = side * side;
  std::vector<Triplet> triplets = triplets_of(grid(side, 0.5));
  const Vector row_scales = random_scales(rows, 3);
  const Vector column_scales = random_scales(rows, 4);
  for (Triplet& entry : triplets) {
    entry.value *= row_scales[entry.row] * column_scales[entry.column];
    // By a prime that divides no side.
    entry.row = static_cast<int>(std::int64_t{entry.row} * 1009 % rows);
  }
  Vector x = whole_numbers(rows);
  for (int i = 0; i < rows; ++i) x[i] /= column_scales[i];
  return with_solution("scrambled flow", from_triplets(rows, rows, triplets), x);
}

KnownSystem small_field(int side) {
  Vector x = whole_numbers(2 * side * side);
  for (double& value : std::span(x).last(side * side)) value *= 0x1p-34;
  return with_solution("small field", side_by_side({grid(side), grid(side)}), x, 2);
}

KnownSystem near_resonance(int side) {
  const double lowest = 4 - 4 * std::cos(std::numbers::pi / (side + 1));
  const double shift = std::floor(lowest * 0x1p36) * 0x1p-36;
  return with_solution("near resonance", plus_diagonal(grid(side), Vector(side * side, -shift)),
                       whole_numbers(side * side));
}

KnownSystem vandermonde(int order) {
  std::vector<Vector> rows(order);
  for (int i = 0; i < order; ++i) {
    for (int j = 0; j < order; ++j) rows[i].push_back(std::pow(i / 16.0, j));
  }
  return with_solution("Vandermonde", from_rows(rows), whole_numbers(order));
}

KnownSystem loaded_rod(int rows) {
  Vector x(rows);
  for (int i = 0; i < rows; ++i) x[i] = (i + 1.0) * (i + 2) * (rows - i) * (rows - i + 1) / 24;
  return {"loaded rod", bending_rod(rows), Vector(rows, 1), x};
}

// I + 2^23 D'D for the second difference D.
KnownSystem stiff_smoother(int rows) {
  std::vector<Triplet> triplets;
  constexpr double weights[] = {1, -2, 1};
  for (int first = 0; first + 2 < rows; ++first) {
    for (int k = 0; k < 9; ++k)
      triplets.push_back({first + k / 3, first + k % 3, 0x1p23 * weights[k / 3] * weights[k % 3]});
  }
  Vector x(rows);
  for (int i = 0; i < rows; ++i) x[i] = i + 1;
  return with_solution("stiff smoother", plus_diagonal(from_triplets(rows, rows, triplets), Vector(rows, 1)),
                       x);
}

}  // namespace

double KnownSystem::error_of(const Vector& solution) const {
  const std::size_t length = x.size() / components;
  double worst = 0;
  for (std::size_t first = 0; first < x.size(); first += length)
    worst = std::max(worst, relative_error(std::span(solution).subspan(first, length),
                                           std::span(x).subspan(first, length)));
  return worst;
}

Vector whole_numbers(std::int64_t size, int seed) {
  Vector numbers = random_vector(size, seed);
  for (double& number : numbers) number = std::floor(16 * number) + 17;
  return numbers;
}

HostCsr bending_rod(int rows) {
  std::vector<Triplet> triplets;
  for (int i = 0; i < rows; ++i) {
    for (int j = std::max(i - 2, 0); j <= std::min(i + 2, rows - 1); ++j)
      triplets.push_back({i, j, i == j ? 6.0 : std::abs(i - j) == 1 ? -4 : 1});
  }
  return from_triplets(rows, rows, triplets);
}

KnownSystem layered_diffusion(int side, double contrast) {
  const auto is_weak = [&](int y) { return 5 * y / side % 2 == 1; };
  const HostCsr layers = neumann_grid(
      side, [&](int /*x*/, int y, int axis) { return is_weak(y) || is_weak(y + axis) ? contrast : 1; });
  KnownSystem system = {"layers", plus_diagonal(layers, Vector(side, 1)), Vector(side * side),
                        Vector(side * side, 1)};
  std::fill_n(system.b.begin(), side, 1);
  return system;
}

std::vector<KnownSystem> hard_systems(int side) {
  constexpr double g = 0x1p-30;
  return {with_solution("weak link",
                        from_rows({{2, -1, 0, 0}, {-1, 1 + g, -g, 0}, {0, -g, 1 + g, -1}, {0, 0, -1, 1}}),
                        Vector(4, 1)),
          layered_diffusion(side, 0x1p-33),
          small_field(side),
          scaled_columns(side),
          scrambled_flow(side),
          near_resonance(side),
          with_solution("barely grounded", plus_diagonal(neumann_grid(side), Vector(side * side, 0x1p-36)),
                        whole_numbers(side * side)),
          vandermonde(12),
          with_solution("rough rod", bending_rod(100), whole_numbers(100)),
          loaded_rod(3000),
          stiff_smoother(5000),
          with_solution("tiny diagonal", from_rows({{1e-20, 0.25, 0.75}, {0.875, 1, 0.25}, {0.5, 0.125, 1}}),
                        {1, 3, -1}),
          with_solution("symmetric tiny diagonal",
                        from_rows({{1e-20, 0.25, 0.75}, {0.25, 1, 0.25}, {0.75, 0.25, 1}}), {1, 3, -1})};
}

}  // namespace headrace::testing
