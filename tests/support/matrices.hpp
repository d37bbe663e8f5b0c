// Test matrices, and the plain serial reference that every back end is held to.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "headrace/csr.hpp"

namespace headrace::testing {

using Vector = std::vector<double>;

struct Triplet {
  int row;
  int column;
  double value;
};

// Sorted, with duplicates summed and zeros kept.
HostCsr from_triplets(int rows, int columns, std::vector<Triplet> triplets);
HostCsr from_rows(const std::vector<Vector>& rows);
std::vector<Triplet> triplets_of(const HostCsr& a);

// Uniform in [-1, 1).
Vector random_vector(std::int64_t size, int seed = 1);

// Positive definite, with random weights. A grid's points and some of their diagonal neighbours, in row
// order.
HostCsr irregular_mesh(int side);
// Positive definite, with rows of 1 to thousands of entries in random order.
HostCsr graph_with_hubs(int nodes);
// The Laplacian of a connected one, with about 17 entries a row, and `grounding` added to its diagonal.
HostCsr random_graph(int nodes, double grounding);
// Unsymmetric, with up to `longest` entries a row anywhere, and some rows empty.
HostCsr random_matrix(int rows, int columns, int longest);

// Five-point diffusion with no flow through the boundary, so singular. weight(x, y, axis) is that of the face
// after a cell.
HostCsr neumann_grid(int side, const std::function<double(int x, int y, int axis)>& weight = nullptr);
// The points of gallery:elasticity3d's or beam3d's nodes, for a matrix of that side.
Vector solid_coordinates(const HostCsr& a, int side);

HostCsr plus_diagonal(const HostCsr& a, const Vector& diagonal);
// The matrices along the diagonal of one.
HostCsr side_by_side(const std::vector<HostCsr>& parts);
// Each entry becomes a dense block. Keeps symmetry and definiteness.
HostCsr with_node_blocks(const HostCsr& a, int block);
// Renumbers the groups of `block` unknowns at random.
HostCsr shuffled(const HostCsr& a, int block = 1);
HostCsr scaled(HostCsr a, double factor);
void shuffle_within_rows(HostCsr& a);

Vector reference_product(const HostCsr& a, std::span<const double> x);
// Row by row, to within rounding.
void expect_product(const HostCsr& a, std::span<const double> x, std::span<const double> y);
// In extended precision, so that nothing overflows.
double relative_residual(const HostCsr& a, std::span<const double> b, std::span<const double> x);
double relative_error(std::span<const double> x, std::span<const double> expected);
// Dense Gaussian elimination, for a definite matrix.
Vector direct_solution(const HostCsr& a, std::span<const double> b);
// How many iterations textbook CG takes to bring its running residual to `tolerance`.
int textbook_iterations(const HostCsr& a, const Vector& b, bool is_jacobi, double tolerance);

}  // namespace headrace::testing
