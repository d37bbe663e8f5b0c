// Flat NumPy arrays to and from the engines that work on host memory, and calls without the interpreter's
// lock.
#pragma once

#include <span>
#include <string>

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

inline std::string string_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// With a `Field`, each item is a structure of those.
template <class Field = void, class T>
auto numpy_of(HostArray<T> array) {
  using Item = std::conditional_t<std::is_void_v<Field>, T, Field>;
  auto* owned = new HostArray<T>(std::move(array));
  const nb::capsule owner(owned, [](void* held) noexcept { delete static_cast<HostArray<T>*>(held); });
  return nb::ndarray<nb::numpy, Item>(reinterpret_cast<Item*>(owned->data()),
                                      {owned->size() * sizeof(T) / sizeof(Item)}, owner);
}

template <class Work>
auto unlocked(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

}  // namespace headrace::python
