// Arrays from Python, as the library's views. The package has converted them, checked their device, and
// ordered their stream before the context's.
#pragma once

#include <cstdint>
#include <span>

#include <nanobind/ndarray.h>

#include "headrace/csr.hpp"
#include "headrace/error.hpp"

namespace headrace::python {

namespace nb = nanobind;

using Input = nb::ndarray<const double, nb::ndim<1>, nb::c_contig>;
using Output = nb::ndarray<double, nb::ndim<1>, nb::c_contig>;
using Indices = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig>;

inline std::span<const double> view(const Input& array) { return {array.data(), array.size()}; }
inline std::span<double> view(const Output& array) { return {array.data(), array.size()}; }

inline IndexView view(const Indices& array) {
  if (array.dtype() == nb::dtype<std::int32_t>())
    return std::span(static_cast<const std::int32_t*>(array.data()), array.size());
  if (array.dtype() == nb::dtype<std::int64_t>())
    return std::span(static_cast<const std::int64_t*>(array.data()), array.size());
  throw InputError("indices must be int32 or int64");
}

}  // namespace headrace::python
