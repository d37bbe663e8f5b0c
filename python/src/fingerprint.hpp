// Tells whether an array has changed, without a copy of it.
#pragma once

#include <cstdint>

#include "headrace/context.hpp"
#include "headrace/csr.hpp"

namespace headrace::python {

// A hash of the words and their order. It is the same on every device and for either width.
std::uint64_t fingerprint(const Context& context, const IndexView& words);

// The bits of each real or imaginary part.
inline IndexView words_of(const ValueView& values) {
  const std::size_t words = values.size() * (values.is_complex() ? 2 : 1);
  if (is_single(values.type())) return std::span(static_cast<const std::int32_t*>(values.data()), words);
  return std::span(static_cast<const std::int64_t*>(values.data()), words);
}

}  // namespace headrace::python
