#include "distributed/cuda/nccl.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "distributed/transport/channel.hpp"
#include "headrace/error.hpp"

namespace headrace::gpu {
namespace {

Nccl load() {
  Nccl nccl{};
  void* library = dlopen("libnccl.so.2", RTLD_NOW);
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = library != nullptr ? reinterpret_cast<Function>(dlsym(library, name)) : nullptr;
    if (function == nullptr) nccl.missing = "NCCL 2.7 or later is not installed; install libnccl2";
  };
  find(nccl.get_unique_id, "ncclGetUniqueId");
  find(nccl.join, "ncclCommInitRank");
  find(nccl.abort, "ncclCommAbort");
  find(nccl.begin_batch, "ncclGroupStart");
  find(nccl.end_batch, "ncclGroupEnd");
  find(nccl.send, "ncclSend");
  find(nccl.receive, "ncclRecv");
  find(nccl.gather, "ncclAllGather");
  find(nccl.describe, "ncclGetErrorString");
  return nccl;
}

}  // namespace

const Nccl& Nccl::loaded() {
  static const Nccl nccl = load();
  return nccl;
}

void Nccl::check(Status status, const char* action) const {
  if (status == 0) return;
  throw DeviceError(
      fmt::format("NCCL failed to {}: {}; it needs a GPU for each rank, and the transport staged does not",
                  action, describe(status)));
}

std::string why_no_nccl() { return Nccl::loaded().missing; }

}  // namespace headrace::gpu
