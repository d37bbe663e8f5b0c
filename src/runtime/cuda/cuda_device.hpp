// An NVIDIA GPU as a device, with what kernel launchers need of it.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/cuda/handles.hpp"
#include "runtime/cuda/staging_ring.hpp"
#include "runtime/device.hpp"

namespace headrace::gpu {

struct BlockShape {
  int threads;
  // Dynamic shared memory. A kernel must always ask for the same amount on one device.
  std::size_t shared_bytes = 0;
  int cluster_blocks = 1;
};

struct KernelFit {
  // How many blocks the whole device runs at once.
  int resident_blocks = 0;
  // Whether the kernel's code can wait for its predecessor by itself, and so may be started early.
  bool can_start_early = false;
  bool has_clusters = false;
};

// Where the blocks of one kernel meet to add up their sums. Kernels of one stream take turns with it.
struct SumScratch {
  // Four for each column of a multivector.
  static constexpr int max_sums = 32;
  double* block_sums;
  unsigned* arrivals;
};

class CudaDevice final : public Device {
 public:
  // The device must be current.
  CudaDevice(int ordinal, const ContextOptions& options);
  ~CudaDevice() override;

  bool holds(const void* memory) const override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void fill_bytes(void* memory, int byte, std::size_t bytes) override;
  void synchronize() override;
  void* stream() const override { return stream_; }

  int ordinal() const { return ordinal_; }
  KernelFit fit(const void* kernel, BlockShape block);
  SumScratch sum_scratch() const;

 private:
  int enter() noexcept override;
  void leave(int previous) noexcept override;
  void copy_through_this_card(void* to, const void* from, std::size_t bytes);

  int ordinal_;
  OwnedStream own_stream_;
  cudaStream_t stream_;
  Owned<double*, cudaFree> sum_scratch_;

  std::mutex pinned_mutex_;
  PinnedMemory landing_;
  std::optional<StagingRing> ring_;
  std::mutex fits_mutex_;
  std::map<std::pair<const void*, int>, KernelFit> fits_;
};

// Throws DeviceError where the build has no code that the current device can run.
void require_device_code();

inline CudaDevice& cuda_device(Device& device) { return static_cast<CudaDevice&>(device); }
inline cudaStream_t stream_of(const Device& device) { return static_cast<cudaStream_t>(device.stream()); }

}  // namespace headrace::gpu
