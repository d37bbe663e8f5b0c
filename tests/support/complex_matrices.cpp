#include "support/complex_matrices.hpp"

#include <algorithm>
#include <cmath>

namespace headrace::testing {

HostCsr complex_of(const HostCsr& a,
                   const std::function<ComplexNumber(int row, int column, double value)>& entry) {
  HostCsr result = {a.rows, a.columns, a.row_offsets, a.column_indices, {}, true};
  for (const auto [row, column, value] : triplets_of(a)) {
    const ComplexNumber number = entry(row, column, value);
    result.values.insert(result.values.end(), {number.real(), number.imag()});
  }
  return result;
}

HostCsr hermitian_of(const HostCsr& a, double most_angle) {
  return complex_of(a, [&](int row, int column, double value) {
    const ComplexNumber turn =
        std::polar(1.0, most_angle * std::sin(1.7 * std::min(row, column) + std::max(row, column)));
    return row == column ? value : value * (row < column ? turn : std::conj(turn));
  });
}

HostCsr damped(const HostCsr& a, double share) {
  return complex_of(a, [&](int row, int column, double value) {
    return ComplexNumber(value, row == column ? share * value : 0);
  });
}

HostCsr with_turned_rows(const HostCsr& a, double most_angle) {
  return complex_of(a, [&](int row, int /*column*/, double value) {
    return value * std::polar(1.0, most_angle * std::sin(row));
  });
}

HostCsr real_form_of(const HostCsr& a) {
  if (!a.is_complex) return a;
  HostCsr form = {2 * a.rows, 2 * a.columns};
  for (std::int64_t row = 0; row < form.rows; ++row) {
    for (std::int64_t k = a.row_offsets[row / 2]; k < a.row_offsets[row / 2 + 1]; ++k) {
      const double real = a.values[2 * k];
      const double imaginary = a.values[2 * k + 1];
      form.column_indices.insert(form.column_indices.end(),
                                 {2 * a.column_indices[k], 2 * a.column_indices[k] + 1});
      form.values.insert(form.values.end(),
                         {row % 2 == 0 ? real : imaginary, row % 2 == 0 ? -imaginary : real});
    }
    form.row_offsets.push_back(std::ssize(form.values));
  }
  return form;
}

}  // namespace headrace::testing
