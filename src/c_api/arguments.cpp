#include "c_api/arguments.hpp"

#include <array>
#include <cerrno>
#include <limits>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "headrace/error.hpp"

namespace headrace::c_api {
namespace {

// The kernel reports a bad address where reading it here would crash, and asking CUDA would start its driver.
bool is_host_memory(const void* data) {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return true;
  const bool is_bad = write(ends[1], data, 1) < 0 && errno == EFAULT;
  for (const int end : ends) close(end);
  return !is_bad;
}

}  // namespace

void check_array(const void* data, std::int64_t length, std::size_t element_bytes, Memory memory,
                 std::string_view what) {
  if (length < 0 || std::cmp_greater(length, std::numeric_limits<std::ptrdiff_t>::max() / element_bytes))
    throw InputError(fmt::format("{} cannot have the length {}", what, length));
  if (length == 0) return;
  if (data == nullptr) refuse_null(what);
  if (reinterpret_cast<std::uintptr_t>(data) % element_bytes != 0)
    throw InputError(fmt::format("{} is not aligned to its elements of {} bytes", what, element_bytes));
  if (memory == Memory::host && !is_host_memory(data)) {
    throw InputError(fmt::format(
        "{} is not in host memory; only a context on a GPU takes device memory, and options never do", what));
  }
}

}  // namespace headrace::c_api
