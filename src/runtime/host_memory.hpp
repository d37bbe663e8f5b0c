// Keeps a GPU's arrays from a context on the CPU, which would crash on them.
#pragma once

#include <string_view>

#include "headrace/context.hpp"

namespace headrace {

// Throws InputError where the host cannot read at `data`.
void require_host_address(const void* data, std::string_view what);

// `array` is a span or a view.
template <class Array>
void require_reachable(const Context& context, const Array& array, std::string_view what) {
  if (!context.is_gpu() && array.size() > 0) require_host_address(array.data(), what);
}

}  // namespace headrace
