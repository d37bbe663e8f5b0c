// A device as the queens see it: a few arrays of words, and the kernels of kernels/.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "headrace/probe.hpp"
#include "queens/kernels/common.hpp"

namespace headrace::queens {

enum class Kernel { expand_tasks, count_tasks, search_boards, search_phase };

inline constexpr int most_block_threads = 256;
inline constexpr int rig_arrays = 4;

struct Launch {
  Kernel kernel = Kernel::expand_tasks;
  Count blocks = 1;
  int block_threads = 1;
  Count shared_words = 0;
  // The rig's arrays, in the order that the kernel takes them.
  std::array<int, rig_arrays> arrays = {0, 1, 2, 3};
  Job job{};
};

// One thread at a time may use it. Work is done in order.
class Rig {
 public:
  Rig() = default;
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  virtual ~Rig() = default;

  virtual const DeviceInfo& info() const = 0;
  // Of the host.
  virtual int threads() const = 0;
  // A power of two, up to `most_block_threads`. It makes the kernel ready, which OpenCL has to compile.
  virtual int block_threads(Kernel kernel) = 0;
  // Of a block.
  virtual Count shared_words() const = 0;

  // An array that grows loses its content.
  virtual void reserve(int array, Count words) = 0;
  virtual void write(int array, std::span<const Word> words) = 0;
  // Its first words, in host memory that lasts until the array is next used.
  virtual std::span<Word> read(int array, Count words) = 0;
  virtual void launch(const Launch& launch) = 0;
};

std::unique_ptr<Rig> open_cpu_rig(int threads);
std::unique_ptr<Rig> open_cuda_rig(int ordinal, int threads);
std::unique_ptr<Rig> open_opencl_rig(int ordinal, int threads);

}  // namespace headrace::queens
