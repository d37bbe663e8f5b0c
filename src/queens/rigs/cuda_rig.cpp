#include <algorithm>

#include "queens/rigs/cuda_kernels.hpp"
#include "queens/rigs/landing.hpp"
#include "runtime/buffer.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::queens {
namespace {

class CudaRig final : public Rig {
 public:
  CudaRig(int ordinal, int threads)
      : device_(open_cuda_device(ordinal, {.threads = threads})), info_(describe(*device_)) {}
  CudaRig(const CudaRig&) = delete;
  CudaRig& operator=(const CudaRig&) = delete;
  ~CudaRig() override {
    const DeviceScope scope(*device_);
    arrays_ = {};
  }

  const DeviceInfo& info() const override { return info_; }
  int threads() const override { return device_->threads(); }

  int block_threads(Kernel kernel) override {
    const DeviceScope scope(*device_);
    prepare_cuda_kernel(*device_, kernel);
    return most_block_threads;
  }

  Count shared_words() const override {
    return static_cast<Count>(device_->properties().shared_bytes_per_block / sizeof(Word));
  }

  void reserve(int array, Count words) override {
    if (words <= arrays_[array].size()) return;
    const DeviceScope scope(*device_);
    arrays_[array] = {};
    arrays_[array] = {*device_, words};
  }

  void write(int array, std::span<const Word> words) override {
    reserve(array, std::ssize(words));
    const DeviceScope scope(*device_);
    device_->copy(arrays_[array].data(), words.data(), words.size_bytes());
  }

  std::span<Word> read(int array, Count words) override {
    const std::span<Word> host = landings_[array].room_for(words);
    const DeviceScope scope(*device_);
    device_->copy(host.data(), arrays_[array].data(), host.size_bytes());
    return host;
  }

  void launch(const Launch& launch) override {
    Arrays arrays{};
    std::ranges::transform(launch.arrays, arrays.of, [&](int array) { return arrays_[array].data(); });
    const DeviceScope scope(*device_);
    launch_cuda_kernel(*device_, launch, arrays);
  }

 private:
  std::shared_ptr<Device> device_;
  DeviceInfo info_;
  std::array<Buffer<Word>, rig_arrays> arrays_;
  std::array<Landing, rig_arrays> landings_;
};

}  // namespace

std::unique_ptr<Rig> open_cuda_rig(int ordinal, int threads) {
  return std::make_unique<CudaRig>(ordinal, threads);
}

}  // namespace headrace::queens
