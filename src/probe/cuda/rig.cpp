#include <algorithm>
#include <optional>

#include "headrace/host_array.hpp"
#include "probe/cuda/launch.hpp"
#include "runtime/cuda/cuda_device.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::probe {
namespace {

using gpu::check;

// Not from the pool, which neither gives memory back nor shares it with peers.
using DeviceWords = gpu::Owned<Word*, cudaFree>;

DeviceWords allocate(Count bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocate");
  return DeviceWords(static_cast<Word*>(memory));
}

// The start of an array, as a texture of words.
class Texture {
 public:
  Texture(Word* array, Count most_words, int ordinal) {
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear.devPtr = array;
    resource.res.linear.desc = {32, 0, 0, 0, cudaChannelFormatKindUnsigned};
    std::size_t widest = 0;
    check(cudaDeviceGetTexture1DLinearMaxWidth(&widest, &resource.res.linear.desc, ordinal),
          "size a texture");
    words_ = std::min<Count>(most_words, widest);
    resource.res.linear.sizeInBytes = words_ * sizeof(Word);
    cudaTextureDesc reading{};
    reading.readMode = cudaReadModeElementType;
    check(cudaCreateTextureObject(&object_, &resource, &reading, nullptr), "create a texture");
  }
  Texture(const Texture&) = delete;
  Texture& operator=(const Texture&) = delete;
  ~Texture() { cudaDestroyTextureObject(object_); }

  cudaTextureObject_t object() const { return object_; }
  Count words() const { return words_; }

 private:
  cudaTextureObject_t object_ = 0;
  Count words_ = 0;
};

// Lets one device reach another's memory, where the hardware can, and then leaves that as it was.
class PeerAccess {
 public:
  PeerAccess(Device& device, int peer) : device_(device), peer_(peer) {
    const DeviceScope scope(device);
    int is_possible = 0;
    check(cudaDeviceCanAccessPeer(&is_possible, gpu::cuda_device(device).ordinal(), peer), "find a peer");
    if (is_possible == 0) return;
    status_ = cudaDeviceEnablePeerAccess(peer, 0);
    cudaGetLastError();
  }
  PeerAccess(const PeerAccess&) = delete;
  PeerAccess& operator=(const PeerAccess&) = delete;
  ~PeerAccess() {
    const DeviceScope scope(device_);
    if (status_ == cudaSuccess) cudaDeviceDisablePeerAccess(peer_);
  }

  bool is_open() const { return status_ == cudaSuccess || status_ == cudaErrorPeerAccessAlreadyEnabled; }

 private:
  Device& device_;
  int peer_;
  cudaError_t status_ = cudaErrorPeerAccessUnsupported;
};

struct Peer {
  Peer(Device& own, int ordinal, Count bytes)
      : device(open_cuda_device(ordinal, {})),
        outward(own, ordinal),
        inward(*device, gpu::cuda_device(own).ordinal()) {
    const DeviceScope scope(*device);
    memory = allocate(bytes);
  }

  std::shared_ptr<Device> device;
  PeerAccess outward;
  PeerAccess inward;
  DeviceWords memory;
};

class CudaRig final : public Rig {
 public:
  CudaRig(int ordinal, Count array_bytes, int threads)
      : ordinal_(ordinal),
        device_(open_cuda_device(ordinal, {.threads = threads})),
        scope_(*device_),
        array_(allocate(array_bytes)),
        results_(allocate(sizeof(Results))),
        texture_(std::in_place, array_.get(), array_bytes / sizeof(Word), ordinal) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming),
          "create an event");
    alarm_.reset(event);
    check(cudaDeviceGetLimit(&stack_bytes_, cudaLimitStackSize), "read the device's limits");
    allow_shared_memory(static_cast<int>(device_->properties().shared_bytes_per_block));
  }

  // The driver would keep what it reserved for the largest private arrays.
  ~CudaRig() override {
    cudaStreamSynchronize(stream());
    cudaDeviceSetLimit(cudaLimitStackSize, stack_bytes_);
  }

  Abilities abilities() const override {
    return {.block_threads = most_block_threads,
            .wavefront = gpu::describe_device(ordinal_).hardware.wavefront,
            .shared_bytes = static_cast<Count>(device_->properties().shared_bytes_per_block),
            .texture_words = texture_ ? texture_->words() : 0};
  }

  void queue(const Run& run) override {
    Word* out = run.kernel == Kernel::copy ? array_.get() : results_.get();
    launch(run, {array_.get(), out, texture_ ? texture_->object() : 0}, stream());
  }

  void finish() override { device_->synchronize(); }

  Results results() override {
    Results results{};
    device_->copy(results.data(), results_.get(), sizeof results);
    return results;
  }

  void read_array(Count first_word, std::span<Word> words) override {
    device_->copy(words.data(), array_.get() + first_word, words.size_bytes());
  }

  void release_array() override {
    finish();
    texture_.reset();
    array_.reset();
  }

  std::vector<Route> host_routes(Count bytes, const Run& copy) override {
    const auto pageable = std::make_shared<HostArray<char>>(bytes, 0);
    const std::shared_ptr<char> pinned = gpu::pin(bytes);
    const auto in_pageable = [pageable] { return pageable->data(); };
    const auto in_pinned = [pinned] { return pinned.get(); };
    const auto by_driver = [this, bytes](void* to, const void* from) {
      check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copy");
    };
    const auto by_kernel = [this, copy](void* to, void* from) {
      launch(copy, {static_cast<Word*>(from), static_cast<Word*>(to)}, stream());
    };
    const auto by_ring = [this, bytes](void* to, const void* from) { device_->copy(to, from, bytes); };
    const auto route = [this](const char* name, const auto& host, const auto& move) {
      return Route{name, host, [=, this] { move(array_.get(), host()); },
                   [=, this] { move(host(), array_.get()); }, [this] { sleep_until_done(); }};
    };
    return {route("pageable", in_pageable, by_driver), route("pinned", in_pinned, by_driver),
            route("kernel", in_pinned, by_kernel), route("staged", in_pageable, by_ring)};
  }

  std::vector<Route> peer_routes(Count bytes, const DeviceInfo& other) override {
    if (other.backend != Backend::cuda || other.ordinal == ordinal_) return {};
    const auto peer = std::make_shared<Peer>(*device_, other.ordinal, bytes);
    const auto move = [this, bytes](void* to, int to_device, const void* from, int from_device) {
      check(cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, stream()), "copy between GPUs");
    };
    const int ordinal = other.ordinal;
    return {{.name = peer->outward.is_open() && peer->inward.is_open() ? other.id
                                                                       : other.id + " through the host",
             .upload = [=, this] { move(array_.get(), ordinal_, peer->memory.get(), ordinal); },
             .download = [=, this] { move(peer->memory.get(), ordinal, array_.get(), ordinal_); },
             .wait = [this] { sleep_until_done(); }}};
  }

 private:
  cudaStream_t stream() const { return gpu::stream_of(*device_); }

  // CUDA's usual wait spins, which would count as the CPU time of a copy.
  void sleep_until_done() const {
    check(cudaEventRecord(alarm_.get(), stream()), "record an event");
    check(cudaEventSynchronize(alarm_.get()), "copy");
  }

  int ordinal_;
  std::shared_ptr<Device> device_;
  DeviceScope scope_;
  DeviceWords array_;
  DeviceWords results_;
  std::optional<Texture> texture_;
  gpu::OwnedEvent alarm_;
  std::size_t stack_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Rig> open_cuda_rig(int ordinal, Count array_bytes, int threads) {
  return std::make_unique<CudaRig>(ordinal, array_bytes, threads);
}

}  // namespace headrace::probe
