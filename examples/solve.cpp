// Solves -u'' = 1 on (0, 1), with u = 0 at both ends, from CSR arrays of the program's own.
#include <cstdio>
#include <vector>

#include <headrace/headrace.hpp>

int main() try {
  const int n = 999;
  const double h = 1.0 / (n + 1);
  std::vector<int> offsets = {0};
  std::vector<int> columns;
  std::vector<double> values;
  for (int row = 0; row < n; ++row) {
    for (int column = row - 1; column <= row + 1; ++column) {
      if (column < 0 || column == n) continue;
      columns.push_back(column);
      values.push_back((column == row ? 2 : -1) / (h * h));
    }
    offsets.push_back(static_cast<int>(values.size()));
  }
  const std::vector<double> b(n, 1.0);
  std::vector<double> u(n);

  const headrace::Context context;  // a GPU if there is one
  const headrace::Matrix a(context, {n, n, offsets, columns, values});
  headrace::Solver solver(a);
  const headrace::Result result = solver.solve(b, u, {.rtol = 1e-9});
  if (!result.converged()) {
    std::fprintf(stderr, "%s\n", result.message.c_str());
    return 1;
  }
  std::printf("u(0.5) = %.6f on %s\n", u[n / 2], context.device_id().c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
