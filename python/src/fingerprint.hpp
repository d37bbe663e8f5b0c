// Tells whether an array has changed, without a copy of it.
#pragma once

#include <cstdint>

#include "headrace/context.hpp"
#include "headrace/csr.hpp"

namespace headrace::python {

// A hash of the words and their order. It is the same on every device and for either width.
std::uint64_t fingerprint(const Context& context, const IndexView& words);

}  // namespace headrace::python
