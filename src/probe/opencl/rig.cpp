#include "probe/rig.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "headrace/host_array.hpp"
#include "runtime/opencl/program.hpp"

namespace headrace {
extern const char probe_opencl_source[];
}

namespace headrace::probe {
namespace {

using opencl::api;
using opencl::Queue;

std::string entry_name(Kernel kernel, Word words) {
  constexpr std::array names = {"idle",           "write",        "read",          "copy",
                                "compute",        "chase",        "chase_texture", "chase_ahead",
                                "churn_private_", "churn_shared", "churn_global"};
  return std::string("run_") + names.at(static_cast<int>(kernel)) +
         (kernel == Kernel::churn_private ? std::to_string(words) : "");
}

// 0 without images of buffers, which came with OpenCL 1.2.
Count widest_texture(const Queue& queue) {
  if (opencl::property<cl_bool>(queue.device(), CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE) return 0;
  return static_cast<Count>(opencl::property<std::size_t>(queue.device(), CL_DEVICE_IMAGE_MAX_BUFFER_SIZE));
}

// Null where the device has no texture of this format.
opencl::Memory texture_of(const Queue& queue, cl_mem array, Count words) {
  if (words == 0) return nullptr;
  const cl_image_format format = {CL_R, CL_UNSIGNED_INT32};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
  shape.image_width = words;
  shape.buffer = array;
  return opencl::Memory(
      api().clCreateImage(queue.context(), CL_MEM_READ_ONLY, &format, &shape, nullptr, nullptr));
}

class OpenclRig final : public Rig {
 public:
  OpenclRig(int ordinal, Count array_bytes, int threads)
      : queue_(ordinal, threads),
        array_(queue_.allocate(array_bytes)),
        results_(queue_.allocate(sizeof(Results))) {
    const Count texture_words = std::min<Count>(widest_texture(queue_), array_bytes / sizeof(Word));
    texture_ = texture_of(queue_, array_.get(), texture_words);
    const opencl::Program program(queue_, probe_opencl_source, texture_ ? "-DHAS_TEXTURES" : "");

    int largest_block = most_block_threads;
    for (int number = 0; number <= static_cast<int>(Kernel::churn_global); ++number) {
      const auto kernel = static_cast<Kernel>(number);
      if (kernel == Kernel::chase_texture && !texture_) continue;
      for (const Word words : working_set_words) {
        const std::string name = entry_name(kernel, words);
        if (kernels_.contains(name)) continue;
        const opencl::Kernel& added = kernels_.emplace(name, program.kernel(name)).first->second;
        largest_block = std::clamp(added.largest_block(), 1, largest_block);
      }
    }
    const int wavefront = std::clamp(entry({Kernel::chase}).wavefront(), 1, largest_block);
    // Some drivers keep a little shared memory for themselves.
    constexpr Count shared_margin = 256;
    abilities_ = {.block_threads = static_cast<int>(std::bit_floor<unsigned>(largest_block)),
                  .wavefront = static_cast<int>(std::bit_floor<unsigned>(wavefront)),
                  .shared_bytes = std::max<Count>(
                      0, queue_.info().hardware.limits.shared_bytes_per_block - shared_margin),
                  .texture_words = texture_ ? texture_words : 0};
  }

  Abilities abilities() const override { return abilities_; }

  void queue(const Run& run) override {
    if (run.kernel == Kernel::churn_shared)
      return launch(run, opencl::SharedBytes{run.shared_bytes()}, results_.get());
    launch(run, run.kernel == Kernel::chase_texture ? texture_.get() : array_.get(),
           run.kernel == Kernel::copy ? array_.get() : results_.get());
  }

  void finish() override { queue_.finish(); }

  Results results() override {
    Results results{};
    queue_.download(results.data(), results_.get(), 0, sizeof results);
    return results;
  }

  void read_array(Count first_word, std::span<Word> words) override {
    queue_.download(words.data(), array_.get(), first_word * sizeof(Word), words.size_bytes());
  }

  void release_array() override {
    finish();
    texture_.reset();
    // The kernels still take one.
    array_ = queue_.allocate(sizeof(Quad));
  }

  std::vector<Route> host_routes(Count bytes, const Run& copy) override {
    const auto pageable = std::make_shared<HostArray<char>>(bytes, 0);
    const auto pinned = std::make_shared<opencl::PinnedMemory>(queue_, bytes);
    const auto in_pageable = [pageable] { return pageable->data(); };
    const auto in_pinned = [pinned] { return pinned->data(); };
    const auto wait = [this] { finish(); };
    const auto route = [&](const char* name, const auto& host, Queue::Route way) {
      return Route{name, host, [=, this] { queue_.upload(array_.get(), 0, host(), bytes, way); },
                   [=, this] { queue_.download(host(), array_.get(), 0, bytes, way); }, wait};
    };
    // A driver may move the buffer to the card instead. Taking it back each time makes that count.
    const auto by_kernel = [=, this](bool is_upload) {
      cl_mem host = pinned->lend();
      launch(copy, is_upload ? host : array_.get(), is_upload ? array_.get() : host);
      pinned->reclaim();
    };
    return {route("pageable", in_pageable, Queue::Route::driver),
            route("pinned", in_pinned, Queue::Route::driver),
            {"kernel", in_pinned, [=] { by_kernel(true); }, [=] { by_kernel(false); }, wait},
            route("staged", in_pageable, Queue::Route::ring)};
  }

 private:
  const opencl::Kernel& entry(const Run& run) const {
    return kernels_.at(entry_name(run.kernel, run.job.words));
  }

  void launch(const Run& run, const auto& data, cl_mem out) const {
    entry(run).launch(run.blocks, run.block_threads, run.job, data, out);
  }

  Queue queue_;
  opencl::Memory array_;
  opencl::Memory results_;
  opencl::Memory texture_;
  std::map<std::string, opencl::Kernel> kernels_;
  Abilities abilities_;
};

}  // namespace

std::unique_ptr<Rig> open_opencl_rig(int ordinal, Count array_bytes, int threads) {
  return std::make_unique<OpenclRig>(ordinal, array_bytes, threads);
}

}  // namespace headrace::probe
