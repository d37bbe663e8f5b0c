#include "c_api/arguments.hpp"

#include <limits>

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "runtime/host_memory.hpp"

namespace headrace::c_api {

void check_array(const void* data, std::int64_t length, std::size_t element_bytes, Memory memory,
                 std::string_view what) {
  if (length < 0 || std::cmp_greater(length, std::numeric_limits<std::ptrdiff_t>::max() / element_bytes))
    throw InputError(fmt::format("{} cannot have the length {}", what, length));
  if (length == 0) return;
  if (data == nullptr) refuse_null(what);
  if (reinterpret_cast<std::uintptr_t>(data) % element_bytes != 0)
    throw InputError(fmt::format("{} is not aligned to its elements of {} bytes", what, element_bytes));
  if (memory == Memory::host) require_host_address(data, what);
}

}  // namespace headrace::c_api
