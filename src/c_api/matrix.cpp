#include <algorithm>

#include <fmt/format.h>

#include "c_api/handles.hpp"
#include "c_api/one_based.hpp"
#include "c_api/ranks.hpp"
#include "headrace/error.hpp"

using namespace headrace::c_api;

int headrace_matrix_create_typed(const headrace_context* context, int64_t rows, int64_t columns,
                                 int64_t entries, int offset_type, const void* row_offsets, int index_type,
                                 const void* column_indices, int value_type, const void* values, int base,
                                 const headrace_options* options, headrace_matrix** matrix) {
  return create(matrix, [&] {
    const headrace::Context& where = open(context).context;
    if (columns == HEADRACE_SQUARE) columns = rows_of_all_ranks(where, rows);
    headrace::CsrView csr;
    headrace::MatrixOptions own;
    ShiftedIndices shifted;
    check_on_all_ranks(where, [&] {
      if (base != 0 && base != 1)
        throw headrace::InputError(fmt::format("indices count from 0 or 1; got the base {}", base));
      const Memory memory = memory_of(where);
      // A count of rows that is out of range is refused below, by its own name.
      const int64_t offsets = std::clamp<int64_t>(rows, 0, headrace::max_dimension) + 1;
      csr = {rows, columns, index_array(offset_type, row_offsets, offsets, memory, "row_offsets"),
             index_array(index_type, column_indices, entries, memory, "column_indices"),
             input_array(value_type, values, entries, memory, "values")};
      own = or_defaults(options).matrix;
      if (base == 1) csr = shift_to_zero(where, csr, shifted);
    });
    return headrace_matrix{.matrix = headrace::Matrix(where, csr, own)};
  });
}

void headrace_matrix_destroy(headrace_matrix* matrix) { destroy(matrix); }

int headrace_matrix_update_values_typed(headrace_matrix* matrix, int type, const void* values,
                                        int64_t length) {
  return guarded([&] {
    headrace::Matrix& a = open(matrix).matrix;
    a.update_values(new_values(a.context(), type, values, length));
  });
}

int headrace_matrix_multiply_typed(const headrace_matrix* matrix, int x_type, const void* x, int64_t x_length,
                                   int y_type, void* y, int64_t y_length) {
  return guarded([&] {
    const headrace::Matrix& a = open(matrix).matrix;
    const Memory memory = memory_of(a.context());
    headrace::ValueView factor;
    headrace::MutableValueView product;
    check_on_all_ranks(a.context(), [&] {
      factor = input_array(x_type, x, x_length, memory, "x");
      product = output_array(y_type, y, y_length, memory, "y");
    });
    a.multiply(factor, product);
  });
}
