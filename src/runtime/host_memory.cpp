#include "runtime/host_memory.hpp"

#include <cerrno>

#include <fmt/format.h>
#include <sys/uio.h>
#include <unistd.h>

#include "headrace/error.hpp"

namespace headrace {

// The kernel reports a bad address where reading it here would crash, and asking CUDA would start its driver.
void require_host_address(const void* data, std::string_view what) {
  char byte = 0;
  const iovec to = {&byte, 1};
  const iovec from = {const_cast<void*>(data), 1};
  if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) >= 0 || errno != EFAULT) return;
  throw InputError(
      fmt::format("{} is not in host memory; only a context on a GPU takes device memory", what));
}

}  // namespace headrace
