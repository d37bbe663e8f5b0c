#include "devices.hpp"

#include <array>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "headrace/error.hpp"
#include "runtime/descriptions.hpp"
#include "runtime/device_names.hpp"

namespace headrace::cli {
namespace {

// Waking several cards can take seconds.
constexpr int patience_seconds = 20;

void try_to_start([[maybe_unused]] const DeviceInfo& device) try {
  if constexpr (with_opencl) opencl::start_and_close(device.ordinal);
} catch (const Error&) {
  // The parent will get the same error, and can report it.
  return;
}

// Lists OpenCL's devices, and perhaps starts them, in a child process, while this one gets on with CUDA's.
class OpenclTrial {
 public:
  explicit OpenclTrial(Wanted wanted) {
    std::array<int, 2> ends{};
    if (!with_opencl || pipe2(ends.data(), O_CLOEXEC) != 0) return;
    child_ = fork();
    if (child_ == 0) run_child(ends[1], wanted);
    close(ends[1]);
    answer_ = ends[0];
  }
  OpenclTrial(const OpenclTrial&) = delete;
  OpenclTrial& operator=(const OpenclTrial&) = delete;
  ~OpenclTrial() {
    if (answer_ >= 0) close(answer_);
    if (child_ <= 0) return;
    kill(child_, SIGKILL);
    // One that is stuck in the kernel would never end.
    waitpid(child_, nullptr, WNOHANG);
  }

  // Empty where all went well, or where there could be no trial.
  std::string failure() const {
    if (child_ <= 0) return "";
    pollfd pipe = {.fd = answer_, .events = POLLIN};
    const bool has_ended = poll(&pipe, 1, 1000 * patience_seconds) != 0;
    if (char byte = 0; has_ended && read(answer_, &byte, 1) == 1) return "";
    return fmt::format(
        "OpenCL: a driver {} while listing or starting its devices; remove it from /etc/OpenCL/vendors, or "
        "set "
        "OCL_ICD_VENDORS to a sound one's .icd file",
        has_ended ? "crashes" : "hangs");
  }

 private:
  [[noreturn]] static void run_child(int answer, Wanted wanted) {
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    try {
      for (const DeviceInfo& device : list_opencl().devices) {
        if (wanted == Wanted::all_to_start) try_to_start(device);
      }
    } catch (...) {
      _exit(1);
    }
    _exit(write(answer, "", 1) == 1 ? 0 : 1);
  }

  pid_t child_ = -1;
  int answer_ = -1;
};

}  // namespace

Inventory find_devices(const std::string& device, Wanted wanted) {
  const DeviceKind kind = parse_any_device(device).kind;
  if (kind == DeviceKind::cpu || kind == DeviceKind::cuda) return take_inventory({device});
  const OpenclTrial trial(wanted);
  if (kind == DeviceKind::opencl) {
    if (const std::string failure = trial.failure(); !failure.empty()) throw DeviceError(failure);
    return take_inventory({device});
  }

  Inventory inventory = take_inventory({.with_opencl = false});
  if (wanted == Wanted::first_gpu && inventory.devices.back().is_gpu) return inventory;
  std::string failure = trial.failure();
  if (failure.empty()) return take_inventory();
  inventory.advice.push_back(std::move(failure));
  return inventory;
}

}  // namespace headrace::cli
