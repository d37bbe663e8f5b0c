// The few functions of NCCL that are used. They are loaded at run time, so neither building nor starting
// needs it; their types have been the same since version 2.7.
#pragma once

#include <string>

#include <cuda_runtime_api.h>

namespace headrace::gpu {

struct Nccl {
  struct Group;
  struct UniqueId {
    char bytes[128];
  };
  using Status = int;
  static constexpr int byte_type = 0;

  Status (*get_unique_id)(UniqueId* id);
  Status (*join)(Group** group, int size, UniqueId id, int rank);
  Status (*abort)(Group* group);
  Status (*begin_batch)();
  Status (*end_batch)();
  Status (*send)(const void* data, std::size_t count, int type, int rank, Group* group, cudaStream_t stream);
  Status (*receive)(void* data, std::size_t count, int type, int rank, Group* group, cudaStream_t stream);
  Status (*gather)(const void* own, void* all, std::size_t count, int type, Group* group,
                   cudaStream_t stream);
  const char* (*describe)(Status status);

  // Why the functions could not be loaded; empty where they were.
  std::string missing;

  static const Nccl& loaded();
  // `action` completes "failed to ...".
  void check(Status status, const char* action) const;
};

}  // namespace headrace::gpu
