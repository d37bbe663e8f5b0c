// Arrays from Python, as the library's views. The package has made them contiguous, checked their device, and
// ordered their stream before the context's.
#pragma once

#include <cstdint>
#include <span>

#include <nanobind/ndarray.h>

#include "headrace/csr.hpp"
#include "headrace/error.hpp"

namespace headrace::python {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig>;
using Output = nb::ndarray<nb::ndim<1>, nb::c_contig>;

inline ScalarType scalar_type(nb::dlpack::dtype type) {
  constexpr auto complex = static_cast<std::uint8_t>(nb::dlpack::dtype_code::Complex);
  if (type == nb::dtype<float>()) return ScalarType::float32;
  if (type == nb::dtype<double>()) return ScalarType::float64;
  if (type == nb::dlpack::dtype{complex, 64, 1}) return ScalarType::complex64;
  if (type == nb::dlpack::dtype{complex, 128, 1}) return ScalarType::complex128;
  throw InputError("values must be float32, float64, complex64 or complex128");
}

// None is empty.
inline ValueView view(const Input& array) {
  if (!array.is_valid()) return {};
  return {array.data(), array.size(), scalar_type(array.dtype())};
}

inline MutableValueView view(const Output& array) {
  return {array.data(), array.size(), scalar_type(array.dtype())};
}

inline IndexView index_view(const Input& array) {
  if (array.dtype() == nb::dtype<std::int32_t>())
    return std::span(static_cast<const std::int32_t*>(array.data()), array.size());
  if (array.dtype() == nb::dtype<std::int64_t>())
    return std::span(static_cast<const std::int64_t*>(array.data()), array.size());
  throw InputError("indices must be int32 or int64");
}

}  // namespace headrace::python
