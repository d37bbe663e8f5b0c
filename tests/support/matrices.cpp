#include "support/matrices.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

namespace headrace::testing {
namespace {

void add_edge(std::vector<Triplet>& triplets, int a, int b, double weight) {
  triplets.insert(triplets.end(), {{a, a, weight}, {b, b, weight}, {a, b, -weight}, {b, a, -weight}});
}

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

HostCsr from_triplets(int rows, int columns, std::vector<Triplet> triplets) {
  std::ranges::stable_sort(triplets, {}, [](const Triplet& t) { return std::pair(t.row, t.column); });
  HostCsr a = {.rows = rows, .columns = columns, .row_offsets = HostArray<std::int64_t>(rows + 1, 0)};
  for (const auto& [row, column, value] : triplets) {
    if (a.row_offsets[row + 1] > 0 && a.column_indices.back() == column) {
      a.values.back() += value;
    } else {
      ++a.row_offsets[row + 1];
      a.column_indices.push_back(column);
      a.values.push_back(value);
    }
  }
  std::partial_sum(a.row_offsets.begin(), a.row_offsets.end(), a.row_offsets.begin());
  return a;
}

HostCsr from_rows(const std::vector<Vector>& rows) {
  std::vector<Triplet> triplets;
  for (int i = 0; i < std::ssize(rows); ++i) {
    for (int j = 0; j < std::ssize(rows[i]); ++j) {
      if (rows[i][j] != 0) triplets.push_back({i, j, rows[i][j]});
    }
  }
  return from_triplets(rows.size(), rows.empty() ? 0 : rows[0].size(), triplets);
}

std::vector<Triplet> triplets_of(const HostCsr& a) {
  std::vector<Triplet> triplets;
  for (int row = 0; row < a.rows; ++row) {
    for (auto k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      triplets.push_back({row, a.column_indices[k], a.values[k]});
    }
  }
  return triplets;
}

Vector random_vector(std::int64_t size, int seed) {
  std::mt19937_64 random(seed);
  Vector vector(size);
  for (double& value : vector) value = static_cast<double>(random() >> 11) * 0x1p-52 - 1;
  return vector;
}

HostCsr irregular_mesh(int side) {
  const Vector draws = random_vector(4 * side * side, side);
  std::vector<Triplet> triplets;
  for (int node = 0; node < side * side; ++node) {
    const double* draw = &draws[4 * node];
    const bool has_right = node % side + 1 < side;
    const bool has_below = node / side + 1 < side;
    triplets.push_back({node, node, 0.02});
    if (has_right) add_edge(triplets, node, node + 1, 1.5 + draw[0]);
    if (has_below) add_edge(triplets, node, node + side, 1.5 + draw[1]);
    if (has_right && has_below && draw[2] > -0.2) {
      const int lean = draw[2] > 0.4 ? 1 : 0;
      add_edge(triplets, node + lean, node + side + 1 - lean, 1.5 + draw[3]);
    }
  }
  return from_triplets(side * side, side * side, triplets);
}

HostCsr graph_with_hubs(int nodes) {
  const Vector draws = random_vector(9 * nodes, nodes);
  const auto pick = [&](int i) { return static_cast<int>(nodes * std::pow((draws[i] + 1) / 2, 3)); };
  std::vector<Triplet> triplets;
  triplets.reserve(13 * nodes);
  for (int node = 0; node < nodes; ++node) triplets.push_back({node, node, 0.1});
  for (int i = 0; i < 9 * nodes; i += 3) {
    if (pick(i) != pick(i + 1)) add_edge(triplets, pick(i), pick(i + 1), 1.5 + draws[i + 2]);
  }
  return shuffled(from_triplets(nodes, nodes, triplets));
}

HostCsr random_graph(int nodes, double grounding) {
  std::mt19937 random(nodes);
  std::vector<Triplet> triplets;
  triplets.reserve(33 * nodes);
  for (int node = 0; node < nodes; ++node) triplets.push_back({node, node, grounding});
  for (int i = 0; i < 8 * nodes; ++i) {
    const int from = i / 8;
    const int to = static_cast<int>(from + 1 + random() % (nodes - 1)) % nodes;
    add_edge(triplets, from, to, 0.5 + random() % 1000 / 999.0);
  }
  return from_triplets(nodes, nodes, std::move(triplets));
}

HostCsr random_matrix(int rows, int columns, int longest) {
  std::mt19937 random(rows + columns);
  std::vector<Triplet> triplets;
  for (int row = 0; row < rows && columns > 0; ++row) {
    for (auto left = random() % (longest + 1); left > 0; --left) {
      triplets.push_back({row, static_cast<int>(random() % columns), random() % 2001 / 1000.0 - 1});
    }
  }
  return from_triplets(rows, columns, triplets);
}

HostCsr neumann_grid(int side, const std::function<double(int x, int y, int axis)>& weight) {
  std::vector<Triplet> triplets;
  for (int cell = 0; cell < side * side; ++cell) {
    const int place[] = {cell % side, cell / side};
    for (int axis = 0; axis < 2; ++axis) {
      if (place[axis] + 1 == side) continue;
      const int next = cell + (axis == 0 ? 1 : side);
      const double w = weight ? weight(place[0], place[1], axis) : 1;
      triplets.insert(triplets.end(), {{cell, cell, w}, {next, next, w}, {cell, next, -w}, {next, cell, -w}});
    }
  }
  return from_triplets(side * side, side * side, triplets);
}

Vector solid_coordinates(const HostCsr& a, int side) {
  Vector points;
  for (int node = 0; node < a.rows / 3; ++node) {
    for (const int place :
         {node % (side + 1), node / (side + 1) % (side + 1), node / (side + 1) / (side + 1) + 1})
      points.push_back(place);
  }
  return points;
}

HostCsr plus_diagonal(const HostCsr& a, const Vector& diagonal) {
  std::vector<Triplet> triplets = triplets_of(a);
  for (int i = 0; i < std::ssize(diagonal); ++i) triplets.push_back({i, i, diagonal[i]});
  return from_triplets(a.rows, a.columns, triplets);
}

HostCsr side_by_side(const std::vector<HostCsr>& parts) {
  std::vector<Triplet> triplets;
  int rows = 0;
  for (const HostCsr& part : parts) {
    for (const Triplet& t : triplets_of(part)) triplets.push_back({t.row + rows, t.column + rows, t.value});
    rows += part.rows;
  }
  return from_triplets(rows, rows, triplets);
}

HostCsr with_node_blocks(const HostCsr& a, int block) {
  std::vector<Triplet> triplets;
  for (const auto& [row, column, value] : triplets_of(a)) {
    for (int i = 0; i < block; ++i) {
      for (int j = 0; j < block; ++j) {
        // The small twist keeps each block from being its own transpose.
        const double twist = 1e-4 * (i - j) * ((row > column) - (row < column));
        triplets.push_back({row * block + i, column * block + j, value * (i == j ? 1 + i : 0.1) + twist});
      }
    }
  }
  return from_triplets(a.rows * block, a.columns * block, triplets);
}

HostCsr shuffled(const HostCsr& a, int block) {
  std::vector<int> order(a.rows / block);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937(order.size()));
  const auto renumber = [&](int unknown) { return order[unknown / block] * block + unknown % block; };
  std::vector<Triplet> triplets = triplets_of(a);
  for (Triplet& t : triplets) t = {renumber(t.row), renumber(t.column), t.value};
  return from_triplets(a.rows, a.columns, triplets);
}

void shuffle_within_rows(HostCsr& a) {
  std::mt19937_64 random(a.rows);
  for (int row = 0; row < a.rows; ++row) {
    for (auto k = a.row_offsets[row] + 1; k < a.row_offsets[row + 1]; ++k) {
      const auto other = a.row_offsets[row] + random() % (k - a.row_offsets[row] + 1);
      std::swap(a.column_indices[k], a.column_indices[other]);
      std::swap(a.values[k], a.values[other]);
    }
  }
}

HostCsr scaled(HostCsr a, double factor) {
  for (double& value : a.values) value *= factor;
  return a;
}

Vector reference_product(const HostCsr& a, std::span<const double> x) {
  Vector y(a.rows);
  for (int row = 0; row < a.rows; ++row) {
    for (auto k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k)
      y[row] += a.values[k] * x[a.column_indices[k]];
  }
  return y;
}

void expect_product(const HostCsr& a, std::span<const double> x, std::span<const double> y) {
  const Vector expected = reference_product(a, x);
  for (int row = 0; row < a.rows; ++row) {
    if (!std::isfinite(expected[row])) {
      ASSERT_FALSE(std::isfinite(y[row])) << "row " << row;
      continue;
    }
    double magnitude = 0;
    for (auto k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      magnitude += std::fabs(a.values[k] * x[a.column_indices[k]]);
    }
    ASSERT_NEAR(y[row], expected[row], 1e-13 * magnitude) << "row " << row;
  }
}

double relative_residual(const HostCsr& a, std::span<const double> b, std::span<const double> x) {
  long double r_squared = 0;
  long double b_squared = 0;
  for (int row = 0; row < a.rows; ++row) {
    long double r = b[row];
    b_squared += r * r;
    for (auto k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      r -= static_cast<long double>(a.values[k]) * x[a.column_indices[k]];
    }
    r_squared += r * r;
  }
  return static_cast<double>(std::sqrt(r_squared / b_squared));
}

double relative_error(std::span<const double> x, std::span<const double> expected) {
  long double error = 0;
  long double size = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    error += std::pow(static_cast<long double>(x[i]) - expected[i], 2);
    size += std::pow(static_cast<long double>(expected[i]), 2);
  }
  return static_cast<double>(std::sqrt(error / size));
}

Vector direct_solution(const HostCsr& a, std::span<const double> b) {
  const auto n = a.rows;
  std::vector rows(n, std::vector<long double>(n + 1));
  for (const auto& [row, column, value] : triplets_of(a)) rows[row][column] = value;
  for (int i = 0; i < n; ++i) rows[i][n] = b[i];
  for (int pivot = 0; pivot < n; ++pivot) {
    for (int i = 0; i < n; ++i) {
      const long double factor = i == pivot ? 0 : rows[i][pivot] / rows[pivot][pivot];
      for (int j = pivot; factor != 0 && j <= n; ++j) rows[i][j] -= factor * rows[pivot][j];
    }
  }
  Vector x(n);
  for (int i = 0; i < n; ++i) x[i] = static_cast<double>(rows[i][n] / rows[i][i]);
  return x;
}

int textbook_iterations(const HostCsr& a, const Vector& b, bool is_jacobi, double tolerance) {
  Vector diagonal(a.rows, 1);
  for (const auto& [row, column, value] : triplets_of(a)) {
    if (is_jacobi && row == column) diagonal[row] = value;
  }
  Vector r = b;
  Vector z(a.rows);
  Vector p(a.rows);
  double rho = 1;
  int iterations = 0;
  for (; dot(r, r) > tolerance * tolerance * dot(b, b); ++iterations) {
    for (int i = 0; i < a.rows; ++i) z[i] = r[i] / diagonal[i];
    const double beta = dot(r, z) / rho;
    rho = dot(r, z);
    for (int i = 0; i < a.rows; ++i) p[i] = z[i] + beta * p[i];
    const Vector q = reference_product(a, p);
    const double alpha = rho / dot(p, q);
    for (int i = 0; i < a.rows; ++i) r[i] -= alpha * q[i];
  }
  return iterations;
}

}  // namespace headrace::testing
