// What a stored triangle implies for the rest of a matrix.
#pragma once

#include <cstdint>

#include "io/format_error.hpp"
#include "io/scalar.hpp"

namespace headrace::io {

enum class Symmetry { general, symmetric, skew, hermitian };

// The value across the diagonal. Subtracting, unlike negating, makes no -0 of a part that is 0.
inline Scalar mirror_value(Scalar value, Symmetry symmetry) {
  if (symmetry == Symmetry::skew) return {0 - value.real(), 0 - value.imag()};
  return symmetry == Symmetry::hermitian ? Scalar(value.real(), 0 - value.imag()) : value;
}

// Refuses a value on the diagonal that is not its own mirror image. `row` counts from 0.
inline void check_diagonal(std::int64_t row, Scalar value, Symmetry symmetry) {
  if (symmetry == Symmetry::skew && value != 0.0) {
    refuse("a skew-symmetric matrix has a zero diagonal, but ({0}, {0}) is {1}{2}", row + 1, value.real(),
           value.imag() != 0 ? fmt::format("{:+}i", value.imag()) : "");
  }
  if (symmetry == Symmetry::hermitian && value.imag() != 0) {
    refuse(
        "a Hermitian matrix has a real diagonal, but ({0}, {0}) has the imaginary part {1}; make that 0, or "
        "declare the matrix symmetric if it equals its plain transpose",
        row + 1, value.imag());
  }
}

}  // namespace headrace::io
