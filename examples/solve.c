// Solves -u'' = 1 on (0, 1), with u = 0 at both ends, through the C interface.
#include <headrace/headrace.h>
#include <stdio.h>
#include <stdlib.h>

#define N 999

static void check(int code) {
  if (code == HEADRACE_SUCCESS) return;
  fprintf(stderr, "%s\n", headrace_last_error());
  exit(code);
}

int main(void) {
  const double h = 1.0 / (N + 1);
  static int32_t offsets[N + 1], columns[3 * N];
  static double values[3 * N], b[N], u[N];
  int32_t entries = 0;
  for (int row = 0; row < N; ++row) {
    for (int column = row - 1; column <= row + 1; ++column) {
      if (column < 0 || column == N) continue;
      columns[entries] = column;
      values[entries++] = (column == row ? 2 : -1) / (h * h);
    }
    offsets[row + 1] = entries;
    b[row] = 1;
  }

  headrace_options* options;
  headrace_context* context;
  headrace_matrix* a;
  headrace_solver* solver;
  check(headrace_options_create(&options));
  check(headrace_options_set_number(options, "rtol", 1e-9));
  check(headrace_context_create(options, &context));  // a GPU if there is one
  check(headrace_matrix_create_32(context, N, N, entries, offsets, columns, values, 0, options, &a));
  check(headrace_solver_create(a, options, &solver));
  check(headrace_solver_solve(solver, b, N, u, N, NULL, 0, options));

  double iterations;
  check(headrace_solver_get_number(solver, 0, "iterations", &iterations));
  printf("u(0.5) = %.6f after %.0f iterations\n", u[N / 2], iterations);

  headrace_solver_destroy(solver);
  headrace_matrix_destroy(a);
  headrace_context_destroy(context);
  headrace_options_destroy(options);
  return 0;
}
