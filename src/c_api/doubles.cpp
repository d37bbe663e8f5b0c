// The functions on arrays of double, each of which is a case of a `_typed` one.
#include "headrace/headrace.h"

int headrace_options_set_array(headrace_options* options, const char* name, const double* values,
                               int64_t length) {
  return headrace_options_set_array_typed(options, name, HEADRACE_FLOAT64, values, length);
}

int headrace_matrix_create_32(const headrace_context* context, int64_t rows, int64_t columns, int64_t entries,
                              const int32_t* row_offsets, const int32_t* column_indices, const double* values,
                              int base, const headrace_options* options, headrace_matrix** matrix) {
  return headrace_matrix_create_typed(context, rows, columns, entries, HEADRACE_INT32, row_offsets,
                                      HEADRACE_INT32, column_indices, HEADRACE_FLOAT64, values, base, options,
                                      matrix);
}

int headrace_matrix_create_64(const headrace_context* context, int64_t rows, int64_t columns, int64_t entries,
                              const int64_t* row_offsets, const int64_t* column_indices, const double* values,
                              int base, const headrace_options* options, headrace_matrix** matrix) {
  return headrace_matrix_create_typed(context, rows, columns, entries, HEADRACE_INT64, row_offsets,
                                      HEADRACE_INT64, column_indices, HEADRACE_FLOAT64, values, base, options,
                                      matrix);
}

int headrace_matrix_create_64_32(const headrace_context* context, int64_t rows, int64_t columns,
                                 int64_t entries, const int64_t* row_offsets, const int32_t* column_indices,
                                 const double* values, int base, const headrace_options* options,
                                 headrace_matrix** matrix) {
  return headrace_matrix_create_typed(context, rows, columns, entries, HEADRACE_INT64, row_offsets,
                                      HEADRACE_INT32, column_indices, HEADRACE_FLOAT64, values, base, options,
                                      matrix);
}

int headrace_matrix_update_values(headrace_matrix* matrix, const double* values, int64_t length) {
  return headrace_matrix_update_values_typed(matrix, HEADRACE_FLOAT64, values, length);
}

int headrace_matrix_multiply(const headrace_matrix* matrix, const double* x, int64_t x_length, double* y,
                             int64_t y_length) {
  return headrace_matrix_multiply_typed(matrix, HEADRACE_FLOAT64, x, x_length, HEADRACE_FLOAT64, y, y_length);
}

int headrace_solver_update_values(headrace_solver* solver, const double* values, int64_t length,
                                  const headrace_options* options) {
  return headrace_solver_update_values_typed(solver, HEADRACE_FLOAT64, values, length, options);
}

int headrace_solver_solve(headrace_solver* solver, const double* b, int64_t b_length, double* x,
                          int64_t x_length, const double* guess, int64_t guess_length,
                          const headrace_options* options) {
  return headrace_solver_solve_many(solver, 1, b, b_length, x, x_length, guess, guess_length, options);
}

int headrace_solver_solve_many(headrace_solver* solver, int64_t columns, const double* b, int64_t b_length,
                               double* x, int64_t x_length, const double* guess, int64_t guess_length,
                               const headrace_options* options) {
  return headrace_solver_solve_many_typed(solver, columns, HEADRACE_FLOAT64, b, b_length, HEADRACE_FLOAT64, x,
                                          x_length, HEADRACE_FLOAT64, guess, guess_length, options);
}

int headrace_eigs(const headrace_matrix* k, const headrace_matrix* m, double* values, int64_t count,
                  double* vectors, int64_t vectors_length, const headrace_options* options,
                  headrace_report** report) {
  return headrace_eigs_typed(k, m, values, count, HEADRACE_FLOAT64, vectors, vectors_length, options, report);
}

int headrace_lstsq(const headrace_matrix* a, const double* b, int64_t b_length, double* x, int64_t x_length,
                   const headrace_options* options, headrace_report** report) {
  return headrace_lstsq_typed(a, HEADRACE_FLOAT64, b, b_length, HEADRACE_FLOAT64, x, x_length, options,
                              report);
}
