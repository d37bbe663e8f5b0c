#include "headrace/host_array.hpp"

#include <cstdlib>

#include <fmt/format.h>
#include <sys/mman.h>

#include "base/format.hpp"
#include "headrace/error.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

}  // namespace

void* allocate_host(std::size_t bytes) {
  const bool is_large = bytes >= 2 * huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, is_large ? huge_page : cache_line, bytes) != 0) {
    throw OutOfMemory(fmt::format("out of host memory: could not allocate {}", format_bytes(bytes)));
  }
  // Only advice: where it is refused, the array is slower to fault in and nothing else.
  if (is_large) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void free_host(void* memory) noexcept { std::free(memory); }

}  // namespace headrace::detail
