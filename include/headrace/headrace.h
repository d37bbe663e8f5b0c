// The C interface, for C99 and later. docs/c.md lists the options and the figures of a result.
//
// Link Headrace::c, or -lheadrace_c. No structure is laid open and options go by name, so a program keeps
// working with later releases of the library.
#ifndef HEADRACE_HEADRACE_H
#define HEADRACE_HEADRACE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming)

// What each function that returns an int returns. Later releases may add kinds of error.
enum {
  HEADRACE_SUCCESS = 0,
  HEADRACE_NOT_CONVERGED = 1,  // a solve ran and wrote its best x
  HEADRACE_INPUT_ERROR = 2,
  HEADRACE_DEVICE_ERROR = 3,  // a device is missing, or has failed
  HEADRACE_OUT_OF_MEMORY = 4,
  HEADRACE_OTHER_ERROR = 5,
  HEADRACE_STOPPED = 6  // by the monitor of a factorisation
};

// The elements of an array, for the `_typed` functions. A complex number is its real part and then its
// imaginary part, as in C, C++ and Fortran, and counts once in a length.
enum {
  HEADRACE_FLOAT32 = 1,
  HEADRACE_FLOAT64 = 2,
  HEADRACE_COMPLEX64 = 3,   // float _Complex
  HEADRACE_COMPLEX128 = 4,  // double _Complex
  HEADRACE_INT32 = 5,
  HEADRACE_INT64 = 6
};

// For a matrix's `columns`: as many as it has rows, which on MPI ranks are those of all ranks.
enum { HEADRACE_SQUARE = -1 };

// A `create` function that fails sets its handle to null, and a `destroy` function takes null. Handles may be
// destroyed in any order. One thread at a time may use a matrix and the solvers made from it.
typedef struct headrace_options headrace_options;
typedef struct headrace_context headrace_context;
typedef struct headrace_matrix headrace_matrix;
typedef struct headrace_solver headrace_solver;
typedef struct headrace_report headrace_report;

// Called after each batch of iterations with the running estimate of |r| / |b|. Returns 0 to go on, and
// anything else to stop. It must not use the solver or its matrix.
typedef int (*headrace_monitor)(int64_t iterations, double relative_residual, void* user_data);
// The same during any factorisation, with the share of it that is done.
typedef int (*headrace_factor_monitor)(double share, void* user_data);

// NOLINTEND(modernize-use-using, readability-identifier-naming)

// Such as "0.1.0".
const char* headrace_version(void);

// The cause of this thread's last return other than HEADRACE_SUCCESS. Valid until its next one; never null.
const char* headrace_last_error(void);

// One set of options can serve all calls: each reads those that concern it. Null stands for the defaults.
int headrace_options_create(headrace_options** options);
void headrace_options_destroy(headrace_options* options);
int headrace_options_set_text(headrace_options* options, const char* name, const char* value);
int headrace_options_set_number(headrace_options* options, const char* name, double value);
// Copies an array in host memory.
int headrace_options_set_array(headrace_options* options, const char* name, const double* values,
                               int64_t length);
// A cudaStream_t that outlives all that is made from the context. It needs a named device.
int headrace_options_set_stream(headrace_options* options, void* stream);
int headrace_options_set_monitor(headrace_options* options, headrace_monitor monitor, void* user_data);
// A solver keeps the one that it was created with.
int headrace_options_set_factor_monitor(headrace_options* options, headrace_factor_monitor monitor,
                                        void* user_data);

// Where work runs. With a GPU, each array below may be in host or device memory. headrace_mpi.h makes a
// context on MPI ranks.
int headrace_context_create(const headrace_options* options, headrace_context** context);
void headrace_context_destroy(headrace_context* context);
// "cpu", "cuda:N" or a list. The text lives as long as the context.
int headrace_context_get_device(const headrace_context* context, const char** device);
// Waits for the queued work.
int headrace_context_synchronize(const headrace_context* context);

// A matrix from CSR arrays, which are neither changed nor kept: rows + 1 offsets, and `entries` column
// indices and values. Offsets and indices count from `base`, which is 0 or 1. The entries of a row may come
// in any order, and duplicates are summed.
int headrace_matrix_create_32(const headrace_context* context, int64_t rows, int64_t columns, int64_t entries,
                              const int32_t* row_offsets, const int32_t* column_indices, const double* values,
                              int base, const headrace_options* options, headrace_matrix** matrix);
int headrace_matrix_create_64(const headrace_context* context, int64_t rows, int64_t columns, int64_t entries,
                              const int64_t* row_offsets, const int64_t* column_indices, const double* values,
                              int base, const headrace_options* options, headrace_matrix** matrix);
int headrace_matrix_create_64_32(const headrace_context* context, int64_t rows, int64_t columns,
                                 int64_t entries, const int64_t* row_offsets, const int32_t* column_indices,
                                 const double* values, int base, const headrace_options* options,
                                 headrace_matrix** matrix);
void headrace_matrix_destroy(headrace_matrix* matrix);
// New values in the order of the first, for the matrix and its solvers. After an error the old ones stay.
int headrace_matrix_update_values(headrace_matrix* matrix, const double* values, int64_t length);
// y = A x. Where y is on a GPU, the work is only queued.
int headrace_matrix_multiply(const headrace_matrix* matrix, const double* x, int64_t x_length, double* y,
                             int64_t y_length);

// Sets up the method and the preconditioner. Its later calls take these options where theirs are null.
int headrace_solver_create(const headrace_matrix* matrix, const headrace_options* options,
                           headrace_solver** solver);
void headrace_solver_destroy(headrace_solver* solver);
// headrace_matrix_update_values, and then what the option "reuse" says for the preconditioner.
int headrace_solver_update_values(headrace_solver* solver, const double* values, int64_t length,
                                  const headrace_options* options);
// Solves A x = b, from `guess`, or from zero where its length is 0. x is only written, and may be b or the
// guess.
int headrace_solver_solve(headrace_solver* solver, const double* b, int64_t b_length, double* x,
                          int64_t x_length, const double* guess, int64_t guess_length,
                          const headrace_options* options);
// The same for `columns` right-hand sides, stored one after another. The guess is one vector for each, or one
// for all that is not part of x. It succeeds where all converge.
int headrace_solver_solve_many(headrace_solver* solver, int64_t columns, const double* b, int64_t b_length,
                               double* x, int64_t x_length, const double* guess, int64_t guess_length,
                               const headrace_options* options);

// The determinant is (sign[0] + i sign[1]) exp(*log_magnitude): zero and minus infinity where the matrix is
// singular to working precision.
int headrace_solver_log_determinant(headrace_solver* solver, double sign[2], double* log_magnitude);

// The `count` eigenvalues of K v = lambda M v that the options choose, rising, in host memory. `m` is null
// for the identity. The vectors come one after another, unless their length is 0. Where it does not converge,
// a value that it has not found is NaN. `report` may be null; otherwise the caller destroys what it gets.
int headrace_eigs(const headrace_matrix* k, const headrace_matrix* m, double* values, int64_t count,
                  double* vectors, int64_t vectors_length, const headrace_options* options,
                  headrace_report** report);
// The shortest x that minimises |b - A x|^2 + damp^2 |x|^2, for one or more right-hand sides, stored one
// after another. The report is as above.
int headrace_lstsq(const headrace_matrix* a, const double* b, int64_t b_length, double* x, int64_t x_length,
                   const headrace_options* options, headrace_report** report);

// Each of these is the function without `_typed`, with the type of each array before it. The arithmetic is
// in double precision, and an x or y in single precision is rounded last. x or y must be complex where the
// matrix or another vector is, and may be another vector only if it has that one's type. A matrix that was
// made from real values takes no complex ones. The type of a guess of length 0 is ignored.
int headrace_options_set_array_typed(headrace_options* options, const char* name, int type,
                                     const void* values, int64_t length);
int headrace_matrix_create_typed(const headrace_context* context, int64_t rows, int64_t columns,
                                 int64_t entries, int offset_type, const void* row_offsets, int index_type,
                                 const void* column_indices, int value_type, const void* values, int base,
                                 const headrace_options* options, headrace_matrix** matrix);
int headrace_matrix_update_values_typed(headrace_matrix* matrix, int type, const void* values,
                                        int64_t length);
int headrace_matrix_multiply_typed(const headrace_matrix* matrix, int x_type, const void* x, int64_t x_length,
                                   int y_type, void* y, int64_t y_length);
int headrace_solver_update_values_typed(headrace_solver* solver, int type, const void* values, int64_t length,
                                        const headrace_options* options);
int headrace_solver_solve_typed(headrace_solver* solver, int b_type, const void* b, int64_t b_length,
                                int x_type, void* x, int64_t x_length, int guess_type, const void* guess,
                                int64_t guess_length, const headrace_options* options);
int headrace_solver_solve_many_typed(headrace_solver* solver, int64_t columns, int b_type, const void* b,
                                     int64_t b_length, int x_type, void* x, int64_t x_length, int guess_type,
                                     const void* guess, int64_t guess_length,
                                     const headrace_options* options);
int headrace_eigs_typed(const headrace_matrix* k, const headrace_matrix* m, double* values, int64_t count,
                        int vectors_type, void* vectors, int64_t vectors_length,
                        const headrace_options* options, headrace_report** report);
int headrace_lstsq_typed(const headrace_matrix* a, int b_type, const void* b, int64_t b_length, int x_type,
                         void* x, int64_t x_length, const headrace_options* options,
                         headrace_report** report);

// The result of the last solve for its right-hand side `column`, counted from 0. Texts and arrays belong to
// the solver, and live until its next solve.
int headrace_solver_get_number(const headrace_solver* solver, int64_t column, const char* name,
                               double* value);
int headrace_solver_get_text(const headrace_solver* solver, int64_t column, const char* name,
                             const char** value);
int headrace_solver_get_array(const headrace_solver* solver, int64_t column, const char* name,
                              const double** values, int64_t* length);

// Texts and arrays belong to the report.
int headrace_report_get_number(const headrace_report* report, const char* name, double* value);
int headrace_report_get_text(const headrace_report* report, const char* name, const char** value);
int headrace_report_get_array(const headrace_report* report, const char* name, const double** values,
                              int64_t* length);
void headrace_report_destroy(headrace_report* report);

#ifdef __cplusplus
}
#endif

#endif
