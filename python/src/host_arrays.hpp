// Flat NumPy arrays to and from the engines that work on host memory, and calls without the interpreter's
// lock.
#pragma once

#include <span>

#include <nanobind/ndarray.h>

#include "headrace/host_array.hpp"

namespace headrace::python {

namespace nb = nanobind;

template <class T>
using HostInput = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> span_of(const HostInput<T>& array) {
  return {array.data(), array.size()};
}

template <class T>
auto numpy_of(HostArray<T> array) {
  auto* owned = new HostArray<T>(std::move(array));
  const nb::capsule owner(owned, [](void* held) noexcept { delete static_cast<HostArray<T>*>(held); });
  return nb::ndarray<nb::numpy, T>(owned->data(), {owned->size()}, owner);
}

template <class Work>
auto unlocked(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

}  // namespace headrace::python
