// The coarse matrix against a plain serial product.
#include "solve/amg/galerkin.hpp"

#include <map>

#include "distributed/matrix_parts.hpp"
#include "solve/solving.hpp"

namespace headrace::testing {
namespace {

class Galerkin : public OnEachDevice {};
RUN_ON_EACH_DEVICE(Galerkin);

using SparseRows = std::vector<std::map<Index, double>>;

SparseRows rows_of(const amg::Prolongator& p) {
  const std::vector<Index> columns = p.columns.to_host();
  const std::vector<float> values = p.values.to_host();
  SparseRows rows(Count{p.fine_nodes} * p.fine_block);
  for (Count slot = 0; slot < std::ssize(columns); ++slot) {
    for (int e = 0; columns[slot] >= 0 && e < p.fine_block * p.coarse_block; ++e) {
      const int i = e / p.coarse_block, j = e % p.coarse_block;
      rows[(slot >> p.width_bits) * p.fine_block + i][columns[slot] * p.coarse_block + j] =
          values[p.view().place(slot, i, j)];
    }
  }
  return rows;
}

// P' A P x, factor by factor.
Vector triple_product(const HostCsr& a, const SparseRows& p, const Vector& x) {
  Vector fine(a.rows);
  for (int row = 0; row < a.rows; ++row) {
    for (const auto& [column, value] : p[row]) fine[row] += value * x[column];
  }
  fine = reference_product(a, fine);
  Vector coarse(x.size());
  for (int row = 0; row < a.rows; ++row) {
    for (const auto& [column, value] : p[row]) coarse[column] += value * fine[row];
  }
  return coarse;
}

// `vectors` near-null vectors at random, or none.
void expect_exact_coarse_matrix(const Context& context, const HostCsr& a, int vectors) {
  Device& device = *device_of(context);
  const Matrix matrix(context, a.view(), {.layout = Layout::packed});
  ASSERT_TRUE(parts_of(matrix).first().order.is_identity());
  const RowReader reader = parts_of(matrix).first().stored->reader();
  const Halo halo(parts_of(matrix).first().communicator, reader.rows.nodes);
  const amg::LevelMatrix level(halo, reader.rows, parts_of(matrix).first().entries.is_symmetric(), nullptr);
  amg::NearNull near_null = {
      vectors, Buffer<double>::copy_of(device, random_vector(vectors * a.rows).data(), vectors * a.rows)};
  const amg::Prolongator p = amg::smooth_aggregates(
      halo, level.view(), amg::aggregate(halo, level.view(), near_null.count, true), near_null, true);
  auto plan = amg::plan_galerkin(device, reader.rows, p, amg::most_coarse_blocks(reader.rows.blocks));
  if (!plan) FAIL() << "the coarse matrix fills in";

  const Buffer<double> values = amg::sum_galerkin(device, reader.rows, p, *plan);
  const BlockMatrix csr = restore_csr(device, rows_of(plan->coarse, p.coarse_block, values.data()), {},
                                      Parts::pattern_and_values);
  const std::vector<Count> offsets = csr.pattern.offsets.to_host();
  const std::vector<Index> indices = csr.pattern.indices.to_host();
  for (Index row = 0; row < csr.pattern.rows; ++row) {
    ASSERT_TRUE(std::is_sorted(indices.begin() + offsets[row], indices.begin() + offsets[row + 1],
                               std::less_equal<>()))
        << row;
  }
  const Vector x = random_vector(csr.pattern.rows);
  Vector y(x.size());
  Matrix(context, {csr.pattern.rows, csr.pattern.rows, offsets, indices, csr.values.to_host()})
      .multiply(x, y);
  EXPECT_LT(relative_error(y, triple_product(a, rows_of(p), x)), 1e-13);
}

TEST_P(Galerkin, IsExactForEveryShapeOfBlock) {
  expect_exact_coarse_matrix(context(), irregular_mesh(30), 0);
  expect_exact_coarse_matrix(context(), irregular_mesh(80), 2);
  expect_exact_coarse_matrix(context(), gallery_matrix("convection3d", 20), 0);
  expect_exact_coarse_matrix(context(), with_node_blocks(irregular_mesh(30), 2), 3);
  expect_exact_coarse_matrix(context(), graph_with_hubs(1200), 0);
  for (const int vectors : {0, 6})
    expect_exact_coarse_matrix(context(), gallery_matrix("elasticity3d", 8), vectors);
}

TEST_P(Galerkin, IsExactInStagesAndWithRowsFarAboveTheMean) {
  expect_exact_coarse_matrix(context(), gallery_matrix("diffusion3d", 54), 0);
  const HostCsr mesh = irregular_mesh(220);
  std::vector<Triplet> triplets = triplets_of(mesh);
  for (const int centre : {777, 30'003}) {
    for (int other = 5; other < mesh.rows; other += 211)
      triplets.insert(triplets.end(),
                      {{centre, other, -1}, {other, centre, -1}, {other, other, 1}, {centre, centre, 1}});
  }
  expect_exact_coarse_matrix(context(), from_triplets(mesh.rows, mesh.rows, triplets), 0);
}

// Each row has 3.3 slots in P and 8 blocks in A P, so the second product has 4.6 billion terms. It takes 50
// GB.
TEST_P(Galerkin, MayHaveOverFourBillionTerms) {
  if (!is_set("HEADRACE_TEST_HUGE")) GTEST_SKIP() << "HEADRACE_TEST_HUGE is not 1";
  const Matrix matrix(context(), gallery_matrix("poisson3d", 560).view());
  Vector x(matrix.rows(), 1);
  const Result result = Solver(matrix).solve(x, x, {.max_iterations = 40});
  EXPECT_TRUE(result.converged()) << result.message;
  EXPECT_EQ(result.precond, Preconditioner::amg);
}

TEST_P(Galerkin, ServesASystemOfOverTwoBillionEntries) {
  if (!is_set("HEADRACE_TEST_HUGE")) GTEST_SKIP() << "HEADRACE_TEST_HUGE is not 1";
  const HostCsr a = gallery_matrix("elasticity3d", 209);
  ASSERT_GT(a.nonzeros(), Count{1} << 31);
  const Vector b = random_vector(a.rows);
  Vector x(a.rows);
  const Result result = Solver(Matrix(context(), a.view())).solve(b, x, {.max_iterations = 200});
  EXPECT_EQ(result.precond, Preconditioner::amg);
  EXPECT_LE(relative_residual(a, b, x), 1e-8) << result.message;
}

}  // namespace
}  // namespace headrace::testing
