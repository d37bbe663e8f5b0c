#include <algorithm>

#include <fmt/format.h>

#include "c_api/handles.hpp"
#include "c_api/one_based.hpp"
#include "headrace/error.hpp"

namespace headrace::c_api {
namespace {

template <class Offset, class Column>
int create_matrix(const headrace_context* handle, int64_t rows, int64_t columns, int64_t entries,
                  const Offset* row_offsets, const Column* column_indices, const double* values, int base,
                  const headrace_options* options, headrace_matrix** matrix) {
  return create(matrix, [&] {
    const Context& context = open(handle).context;
    if (base != 0 && base != 1)
      throw InputError(fmt::format("indices count from 0 or 1; got the base {}", base));
    const Memory memory = memory_of(context);
    // A count of rows that is out of range is refused below, by its own name.
    const int64_t offsets = std::clamp<int64_t>(rows, 0, max_dimension) + 1;
    const CsrView csr = {rows, columns, array(row_offsets, offsets, memory, "row_offsets"),
                         array(column_indices, entries, memory, "column_indices"),
                         array(values, entries, memory, "values")};
    const MatrixOptions& own = or_defaults(options).matrix;
    return headrace_matrix{.matrix =
                               base == 0 ? Matrix(context, csr, own) : one_based_matrix(context, csr, own)};
  });
}

}  // namespace
}  // namespace headrace::c_api

using namespace headrace::c_api;

int headrace_matrix_create_32(const headrace_context* context, int64_t rows, int64_t columns, int64_t entries,
                              const int32_t* row_offsets, const int32_t* column_indices, const double* values,
                              int base, const headrace_options* options, headrace_matrix** matrix) {
  return create_matrix(context, rows, columns, entries, row_offsets, column_indices, values, base, options,
                       matrix);
}

int headrace_matrix_create_64(const headrace_context* context, int64_t rows, int64_t columns, int64_t entries,
                              const int64_t* row_offsets, const int64_t* column_indices, const double* values,
                              int base, const headrace_options* options, headrace_matrix** matrix) {
  return create_matrix(context, rows, columns, entries, row_offsets, column_indices, values, base, options,
                       matrix);
}

int headrace_matrix_create_64_32(const headrace_context* context, int64_t rows, int64_t columns,
                                 int64_t entries, const int64_t* row_offsets, const int32_t* column_indices,
                                 const double* values, int base, const headrace_options* options,
                                 headrace_matrix** matrix) {
  return create_matrix(context, rows, columns, entries, row_offsets, column_indices, values, base, options,
                       matrix);
}

void headrace_matrix_destroy(headrace_matrix* matrix) { destroy(matrix); }

int headrace_matrix_update_values(headrace_matrix* matrix, const double* values, int64_t length) {
  return guarded([&] {
    headrace::Matrix& a = open(matrix).matrix;
    a.update_values(array(values, length, memory_of(a.context()), "values"));
  });
}

int headrace_matrix_multiply(const headrace_matrix* matrix, const double* x, int64_t x_length, double* y,
                             int64_t y_length) {
  return guarded([&] {
    const headrace::Matrix& a = open(matrix).matrix;
    const Memory memory = memory_of(a.context());
    a.multiply(array(x, x_length, memory, "x"), array(y, y_length, memory, "y"));
  });
}
