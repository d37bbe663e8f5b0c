// mpirun -n 3 example_solve_mpi
//
// Solves -u'' = 1 on (0, 1), with u = 0 at both ends. Each rank builds and holds only its own rows.
#include <cstdint>
#include <cstdio>
#include <vector>

#include <headrace/distributed.hpp>
#include <headrace/headrace.hpp>

namespace {

bool solve() {
  const headrace::Context context = headrace::mpi_context(MPI_COMM_WORLD);
  const std::int64_t n = 999;
  const double h = 1.0 / (n + 1);
  const std::int64_t first = n * context.rank() / context.parts();
  const std::int64_t last = n * (context.rank() + 1) / context.parts();

  std::vector<std::int64_t> offsets = {0};
  std::vector<std::int64_t> columns;
  std::vector<double> values;
  for (std::int64_t row = first; row < last; ++row) {
    for (std::int64_t column = row - 1; column <= row + 1; ++column) {
      if (column < 0 || column == n) continue;
      columns.push_back(column);
      values.push_back((column == row ? 2 : -1) / (h * h));
    }
    offsets.push_back(std::ssize(values));
  }
  const std::vector<double> b(last - first, 1.0);
  std::vector<double> u(last - first);

  const headrace::Matrix a(context, {last - first, n, offsets, columns, values});
  const headrace::Result result = headrace::Solver(a).solve(b, u, {.rtol = 1e-9});
  if (result.converged() && first <= n / 2 && n / 2 < last)
    std::printf("u(0.5) = %.6f on rank %d of %d\n", u[n / 2 - first], context.rank(), context.parts());
  return result.converged();
}

}  // namespace

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  int status = 2;
  try {
    status = solve() ? 0 : 1;
  } catch (const std::exception& error) {
    // Every rank gets here, so all can end MPI.
    std::fprintf(stderr, "%s\n", error.what());
  }
  MPI_Finalize();
  return status;
}
