#include <algorithm>
#include <bit>
#include <optional>

#include "base/threads.hpp"
#include "queens/rigs/landing.hpp"
#include "queens/rigs/rig.hpp"
#include "runtime/opencl/program.hpp"

namespace headrace {
extern const char queens_opencl_source[];
}

namespace headrace::queens {
namespace {

// By Kernel.
constexpr std::array build_options = {
    "-DEXPAND_TASKS -DHEADRACE_STATE=__global", "-DCOUNT_TASKS -DHEADRACE_STATE=__global",
    "-DSEARCH_BOARDS -DHEADRACE_STATE=__local", "-DSEARCH_PHASE -DHEADRACE_STATE=__global"};

class OpenclRig final : public Rig {
 public:
  OpenclRig(int ordinal, int threads) : threads_(resolve_threads(threads)), queue_(ordinal, threads) {
    for (opencl::Memory& array : arrays_) array = queue_.allocate(0);
  }

  const DeviceInfo& info() const override { return queue_.info(); }
  int threads() const override { return threads_; }

  int block_threads(Kernel kernel) override {
    // A CPU's driver runs a block's threads one after another.
    const int most = info().is_gpu ? most_block_threads : 4;
    return static_cast<int>(std::bit_floor<unsigned>(std::clamp(built(kernel).largest_block(), 1, most)));
  }

  Count shared_words() const override {
    // Some drivers keep a little for themselves.
    constexpr Count margin = 256;
    const auto bytes =
        static_cast<Count>(opencl::property<cl_ulong>(queue_.device(), CL_DEVICE_LOCAL_MEM_SIZE));
    return (bytes - margin) / Count{sizeof(Word)};
  }

  void reserve(int array, Count words) override {
    if (words <= sizes_[array]) return;
    sizes_[array] = 0;
    arrays_[array].reset();
    arrays_[array] = queue_.allocate(sizeof(Word) * words);
    sizes_[array] = words;
  }

  void write(int array, std::span<const Word> words) override {
    reserve(array, std::ssize(words));
    queue_.upload(arrays_[array].get(), 0, words.data(), words.size_bytes());
  }

  std::span<Word> read(int array, Count words) override {
    const std::span<Word> host = landings_[array].room_for(words);
    queue_.download(host.data(), arrays_[array].get(), 0, host.size_bytes());
    return host;
  }

  void launch(const Launch& launch) override {
    const auto array = [&](int place) { return arrays_[launch.arrays[place]].get(); };
    // OpenCL refuses none at all.
    const opencl::SharedBytes shared = {std::max(sizeof(Word) * launch.shared_words, sizeof(Quad))};
    built(launch.kernel)
        .launch(launch.blocks, launch.block_threads, launch.job, array(0), array(1), array(2), array(3),
                shared);
  }

 private:
  const opencl::Kernel& built(Kernel which) {
    const int index = static_cast<int>(which);
    std::optional<opencl::Kernel>& kernel = kernels_.at(index);
    if (!kernel)
      kernel = opencl::Program(queue_, queens_opencl_source, build_options.at(index)).kernel("run");
    return *kernel;
  }

  int threads_;
  opencl::Queue queue_;
  std::array<std::optional<opencl::Kernel>, build_options.size()> kernels_;
  std::array<opencl::Memory, rig_arrays> arrays_;
  std::array<Count, rig_arrays> sizes_{};
  std::array<Landing, rig_arrays> landings_;
};

}  // namespace

std::unique_ptr<Rig> open_opencl_rig(int ordinal, int threads) {
  return std::make_unique<OpenclRig>(ordinal, threads);
}

}  // namespace headrace::queens
