#include "c_api/arguments.hpp"

#include <limits>

#include <fmt/format.h>

#include "c_api/ranks.hpp"
#include "headrace/error.hpp"
#include "headrace/headrace.h"
#include "runtime/host_memory.hpp"

namespace headrace::c_api {
namespace {

void check_array(const void* data, std::int64_t length, std::size_t element_bytes, std::size_t alignment,
                 Memory memory, std::string_view what) {
  if (length < 0 || std::cmp_greater(length, std::numeric_limits<std::ptrdiff_t>::max() / element_bytes))
    throw InputError(fmt::format("{} cannot have the length {}", what, length));
  if (length == 0) return;
  if (data == nullptr) refuse_null(what);
  if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0)
    throw InputError(fmt::format("{} is not aligned to its elements of {} bytes", what, alignment));
  if (memory == Memory::host) require_host_address(data, what);
}

ScalarType scalar_type(int type, std::string_view what) {
  switch (type) {
    case HEADRACE_FLOAT32:
      return ScalarType::float32;
    case HEADRACE_FLOAT64:
      return ScalarType::float64;
    case HEADRACE_COMPLEX64:
      return ScalarType::complex64;
    case HEADRACE_COMPLEX128:
      return ScalarType::complex128;
    default:
      throw InputError(
          fmt::format("the type of {} must be HEADRACE_FLOAT32, _FLOAT64, _COMPLEX64 or _COMPLEX128; got {}",
                      what, type));
  }
}

template <class Index>
IndexView checked_indices(const void* data, std::int64_t length, Memory memory, std::string_view what) {
  check_array(data, length, sizeof(Index), sizeof(Index), memory, what);
  return std::span(static_cast<const Index*>(data), static_cast<std::size_t>(length));
}

}  // namespace

ValueView input_array(int type, const void* data, std::int64_t length, Memory memory, std::string_view what) {
  const ScalarType scalar = scalar_type(type, what);
  // A complex number is aligned as its parts are.
  check_array(data, length, size_of(scalar), is_single(scalar) ? sizeof(float) : sizeof(double), memory,
              what);
  return {data, static_cast<std::size_t>(length), scalar};
}

MutableValueView output_array(int type, void* data, std::int64_t length, Memory memory,
                              std::string_view what) {
  const ValueView checked = input_array(type, data, length, memory, what);
  return {data, checked.size(), checked.type()};
}

IndexView index_array(int type, const void* data, std::int64_t length, Memory memory, std::string_view what) {
  if (type == HEADRACE_INT32) return checked_indices<std::int32_t>(data, length, memory, what);
  if (type == HEADRACE_INT64) return checked_indices<std::int64_t>(data, length, memory, what);
  throw InputError(fmt::format("the type of {} must be HEADRACE_INT32 or _INT64; got {}", what, type));
}

ValueView new_values(const Context& context, int type, const void* data, std::int64_t length) {
  ValueView values;
  check_on_all_ranks(context,
                     [&] { values = input_array(type, data, length, memory_of(context), "values"); });
  return values;
}

}  // namespace headrace::c_api
