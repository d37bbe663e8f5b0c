#include "distributed/cuda/staging.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/cuda/cuda_device.hpp"

namespace headrace::gpu {
namespace {

class StreamStaging final : public Staging {
 public:
  explicit StreamStaging(Device& device) : stream_(stream_of(device)) {}

  void mark() override { check(cudaEventRecord(mark_.get(), stream_), "record an event"); }
  // The next call that waits reports any error.
  bool has_reached_mark() override { return cudaEventQuery(mark_.get()) != cudaErrorNotReady; }

  void upload(void* to, const void* pinned, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, pinned, bytes, cudaMemcpyHostToDevice, stream_), "upload");
  }

 private:
  cudaStream_t stream_;
  OwnedEvent mark_ = make_event();
};

}  // namespace

std::shared_ptr<char> shared_memory(const std::shared_ptr<Device>& device, std::size_t bytes,
                                    bool is_pinned) {
  bytes = std::max<std::size_t>(bytes, 1);
  void* memory = nullptr;
  check(is_pinned ? cudaHostAlloc(&memory, bytes, cudaHostAllocPortable) : cudaMalloc(&memory, bytes),
        "allocate room for messages");
  std::shared_ptr<char> shared(static_cast<char*>(memory), [device, is_pinned](char* own) {
    const DeviceScope scope(*device);
    cudaStreamSynchronize(stream_of(*device));
    (is_pinned ? cudaFreeHost : cudaFree)(own);
  });
  if (is_pinned) {
    std::memset(memory, 0, bytes);
  } else {
    device->fill_bytes(memory, 0, bytes);
    device->synchronize();
  }
  return shared;
}

std::unique_ptr<Staging> make_staging(Device& device) { return std::make_unique<StreamStaging>(device); }

}  // namespace headrace::gpu
