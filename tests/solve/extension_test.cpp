// What a caller may put in place of the library's own parts: operators, memory, and a communicator.
#include <barrier>
#include <climits>
#include <thread>

#include "headrace/device_vector.hpp"
#include "solve/refinement.hpp"
#include "solve/solving.hpp"
#include "sparse/matrix_data.hpp"

namespace headrace::testing {
namespace {

class Extensions : public Solving {};
RUN_ON_EACH_DEVICE(Extensions);

class WrappedMatrix final : public Operator {
 public:
  WrappedMatrix(const Context& context, const HostCsr& a) : matrix_(context, a.view()) {}
  std::int64_t rows() const override { return matrix_.rows(); }
  void apply(std::span<const double> x, std::span<double> y) const override { matrix_.multiply(x, y); }

 private:
  Matrix matrix_;
};

HostCsr inverse_diagonal(const HostCsr& a) {
  std::vector<Triplet> triplets = triplets_of(a);
  std::erase_if(triplets, [](const Triplet& t) { return t.row != t.column; });
  for (Triplet& t : triplets) t.value = 1 / t.value;
  return from_triplets(a.rows, a.columns, triplets);
}

TEST_P(Extensions, AnOperatorStandsInForTheMatrix) {
  const HostCsr a = irregular_mesh(21);
  const Vector b = random_vector(a.rows);
  Vector x(a.rows);
  const Result result = Solver(context(), std::make_shared<WrappedMatrix>(context(), a)).solve(b, x);
  EXPECT_EQ(result.precond, Preconditioner::none);
  EXPECT_NEAR(result.iterations, textbook_iterations(a, b, false, 1e-8), 2);
  EXPECT_LE(relative_residual(a, b, x), 1e-8);
}

TEST_P(Extensions, AnOperatorMayBeUnsymmetricOrIndefinite) {
  const HostCsr flow = gallery_matrix("convection3d", 7);
  Solver by_gmres(context(), std::make_shared<WrappedMatrix>(context(), flow), {.method = Method::gmres});
  expect_solved(by_gmres, flow, random_vector(flow.rows));
  const HostCsr wave = plus_diagonal(gallery_matrix("poisson2d", 12), Vector(144, -0.9));
  Solver by_default(context(), std::make_shared<WrappedMatrix>(context(), wave));
  EXPECT_EQ(expect_solved(by_default, wave, random_vector(wave.rows)).method, Method::minres);
}

TEST_P(Extensions, AnOperatorStandsInForThePreconditioner) {
  // The second is reordered, which the operator must not notice.
  for (const HostCsr& a : {irregular_mesh(21), graph_with_hubs(90'000)}) {
    const Vector b = random_vector(a.rows);
    Vector x(a.rows);
    Solver solver(Matrix(context(), a.view(), {.layout = Layout::packed}),
                  {.custom_precond = std::make_shared<WrappedMatrix>(context(), inverse_diagonal(a))});
    const Result result = solver.solve(b, x);
    EXPECT_EQ(result.precond, Preconditioner::custom);
    EXPECT_NEAR(result.iterations, solve(a, b).iterations, 2);
    EXPECT_LE(relative_residual(a, b, x), 1e-8);
  }
}

TEST_P(Extensions, OperatorsThatDoNotFitAreRefused) {
  const Matrix matrix(context(), irregular_mesh(3).view());
  const auto small = std::make_shared<WrappedMatrix>(context(), irregular_mesh(2));
  EXPECT_THAT([&] { Solver(matrix, {.custom_precond = small}); },
              fails_with("has 4 rows, but the matrix has 9"));
  EXPECT_THAT([&] { Solver(matrix, {.precond = Preconditioner::custom}); },
              fails_with("needs custom_precond"));
  EXPECT_THAT([&] { Solver(context(), small, {.precond = Preconditioner::jacobi}); },
              fails_with("needs a Matrix"));
  EXPECT_THAT([&] { Solver(context(), nullptr); }, fails_with("needs an operator"));
}

// Lends another context's memory, up to a count of blocks and a total size.
class LimitedAllocator final : public Allocator {
 public:
  explicit LimitedAllocator(const Context& lender) : lender_(*device_of(lender)) {}
  void* allocate(std::size_t bytes, void* /*stream*/) override {
    return allowance-- > 0 && lender_.memory_usage().bytes + bytes <= most_bytes ? lender_.allocate(bytes)
                                                                                 : nullptr;
  }
  void deallocate(void* memory, std::size_t bytes, void* /*stream*/) noexcept override {
    lender_.deallocate(memory, bytes);
  }

  int allowance = INT_MAX;
  std::size_t most_bytes = SIZE_MAX;

 private:
  Device& lender_;
};

TEST_P(Extensions, RunningOutOfMemoryAnywhereLeaksNothing) {
  const auto allocator = std::make_shared<LimitedAllocator>(context());
  const Context failing({.device = GetParam(), .stream = context().stream(), .allocator = allocator});
  for (const auto& [a, precond] :
       {std::pair(graph_with_hubs(500), Preconditioner::jacobi), {irregular_mesh(15), Preconditioner::amg}}) {
    const Vector b = random_vector(a.rows);
    Vector x(a.rows);
    int failures = 0;
    for (bool is_solved = false; !is_solved;) {
      allocator->allowance = failures;
      try {
        Solver solver(Matrix(failing, a.view(), {.layout = Layout::packed}), {.precond = precond});
        solver.update_values(a.values);
        solver.solve(b, x);
        is_solved = true;
      } catch (const OutOfMemory&) {
        ++failures;
      }
      ASSERT_EQ(context().memory_usage().bytes, 0);
    }
    EXPECT_GT(failures, 10);
    EXPECT_LE(relative_residual(a, b, x), 1e-8);
  }
}

TEST_P(Extensions, WithNoRoomForMultigridJacobiServes) {
  const auto allocator = std::make_shared<LimitedAllocator>(context());
  const Context limited({.device = GetParam(), .stream = context().stream(), .allocator = allocator});
  const HostCsr a = gallery_matrix("poisson2d", 200);
  const Vector b = random_vector(a.rows);
  const Matrix matrix(limited, a.view());
  const auto peak_with = [&](Preconditioner precond) {
    limited.reset_peak_memory();
    Solver solver(matrix, {.precond = precond});
    solve(solver, b, {.max_iterations = 1});
    return limited.memory_usage().peak_bytes;
  };
  const std::size_t least = peak_with(Preconditioner::jacobi);
  const std::size_t most = peak_with(Preconditioner::amg);
  // The first has no room for the levels, and the second none for the vectors beside them.
  for (const std::size_t limit : {least + (most - least) / 10, least + (most - least) * 9 / 10}) {
    allocator->most_bytes = limit;
    Solver solver(matrix);
    const Solved solved = expect_solved(solver, a, b, {.rtol = 1e-6});
    EXPECT_NE(solved.precond, Preconditioner::amg);
    EXPECT_THAT(solved.notes, ::testing::Contains(HasSubstr("no room")));
  }
  allocator->most_bytes = least;
  EXPECT_THAT([&] { Solver(matrix, {.precond = Preconditioner::amg}); },
              ::testing::ThrowsMessage<OutOfMemory>(HasSubstr("amg does not fit")));
}

// Two threads of one process.
class PairCommunicator final : public Communicator {
 public:
  struct Shared {
    std::barrier<> barrier{2};
    const void* posted[2] = {};
  };

  PairCommunicator(Device& device, Shared& shared, int rank)
      : device_(device), shared_(shared), rank_(rank) {}
  int size() const override { return 2; }

  void gather(const void* own, void* all, std::size_t bytes) override {
    shared_.posted[rank_] = own;
    shared_.barrier.arrive_and_wait();
    for (int rank = 0; rank < 2; ++rank)
      std::memcpy(static_cast<char*>(all) + rank * bytes, shared_.posted[rank], bytes);
    shared_.barrier.arrive_and_wait();
  }

  void sum(double* values, int count) override {
    for (double* value = values; value < values + count; ++value) {
      const double total = merge(read_value(device_, value));
      device_.copy(value, &total, sizeof total);
    }
  }

 private:
  Device& device_;
  Shared& shared_;
  int rank_;
};

// Two parts with no coupling iterate as their union does only if no reduction is left local.
TEST_P(Extensions, EveryReductionGoesThroughTheCommunicator) {
  const HostCsr parts[] = {irregular_mesh(9), scaled(gallery_matrix("poisson2d", 16), 1000)};
  const Vector b = random_vector(81 + 256);
  const Solved expected = solve(side_by_side({parts[0], parts[1]}), b);

  PairCommunicator::Shared shared;
  Outcome outcomes[2];
  const auto solve_part = [&](int rank) {
    const Matrix matrix(Context({.device = GetParam(), .threads = 1}), parts[rank].view());
    const MatrixData& data = data_of(matrix);
    PairCommunicator communicator(data.device(), shared, rank);
    const System system = {
        data.device(), communicator, *data.stored, data.rows, data.rows, nullptr, data.row_scales.data(), 1,
        true,          true,         nullptr};
    const DeviceVector own_b(matrix.context(), std::span(b).subspan(81 * rank, data.rows));
    Column column(system, own_b.data());
    refine({system, Method::cg}, {}, column);
    outcomes[rank] = column.outcome;
  };
  std::thread other(solve_part, 1);
  solve_part(0);
  other.join();
  EXPECT_EQ(outcomes[0].ending, Ending::converged);
  EXPECT_EQ(outcomes[0].history, outcomes[1].history);
  EXPECT_NEAR(outcomes[0].iterations, expected.iterations, 1);
  EXPECT_NEAR(outcomes[0].history[10], expected.history[10], 1e-10);
}

}  // namespace
}  // namespace headrace::testing
