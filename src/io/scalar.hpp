// Values that are real or complex, as only the file tells. One reader serves both kinds.
#pragma once

#include <complex>
#include <cstdint>

#include "base/doubles.hpp"

namespace headrace::io {

// A value on its way between a file and an array. A real one has no imaginary part.
using Scalar = std::complex<double>;

// An array of values, read by place.
struct Scalars {
  const double* parts;
  bool is_complex;

  Scalar operator[](std::int64_t place) const {
    return is_complex ? Scalar(parts[2 * place], parts[2 * place + 1]) : Scalar(parts[place]);
  }
};

// Of a HostCsr, a HostDense or their like.
template <class Array>
Scalars scalars_of(const Array& array) {
  return {array.values.data(), array.is_complex};
}

template <class Array>
void set_scalar(Array& array, std::int64_t place, Scalar value) {
  array.values[doubles_per_number(array.is_complex) * place] = value.real();
  if (array.is_complex) array.values[2 * place + 1] = value.imag();
}

}  // namespace headrace::io
