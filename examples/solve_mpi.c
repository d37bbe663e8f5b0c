// mpirun -n 3 example_solve_mpi_c
//
// Solves -u'' = 1 on (0, 1), with u = 0 at both ends. Each rank builds and holds only its own rows.
#include <headrace/headrace_mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define N 999

// Every rank gets the same code, so all can end MPI.
static void check(int code) {
  if (code == HEADRACE_SUCCESS) return;
  fprintf(stderr, "%s\n", headrace_last_error());
  MPI_Finalize();
  exit(code);
}

int main(int argc, char** argv) {
  int threading, rank, ranks;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int first = N * rank / ranks, rows = N * (rank + 1) / ranks - first;

  const double h = 1.0 / (N + 1);
  static int32_t offsets[N + 1], columns[3 * N];
  static double values[3 * N], b[N], u[N];
  int32_t entries = 0;
  for (int own = 0; own < rows; ++own) {
    const int row = first + own;
    for (int column = row - 1; column <= row + 1; ++column) {
      if (column < 0 || column == N) continue;
      columns[entries] = column;  // in the whole matrix
      values[entries++] = (column == row ? 2 : -1) / (h * h);
    }
    offsets[own + 1] = entries;
    b[own] = 1;
  }

  headrace_context* context;
  headrace_matrix* a;
  headrace_solver* solver;
  check(headrace_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
  check(headrace_matrix_create_32(context, rows, N, entries, offsets, columns, values, 0, NULL, &a));
  check(headrace_solver_create(a, NULL, &solver));
  check(headrace_solver_solve(solver, b, rows, u, rows, NULL, 0, NULL));
  if (first <= N / 2 && N / 2 < first + rows)
    printf("u(0.5) = %.6f on rank %d of %d\n", u[N / 2 - first], rank, ranks);

  headrace_solver_destroy(solver);
  headrace_matrix_destroy(a);
  headrace_context_destroy(context);
  MPI_Finalize();
  return 0;
}
