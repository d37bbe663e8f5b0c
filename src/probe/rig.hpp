// A device as the measurements see it: one array, the kernels of kernels.hpp, and its routes to other memory.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "headrace/probe.hpp"
#include "probe/kernels.hpp"

namespace headrace::probe {

// A private array's length is fixed when it is compiled, so each of these has a kernel.
inline constexpr std::array<Word, 5> working_set_words = {16, 64, 256, 1024, 4096};
inline constexpr int most_block_threads = 256;

enum class Kernel {
  idle,
  write,
  read,
  copy,
  compute,
  chase,
  chase_texture,
  chase_ahead,
  churn_private,
  churn_shared,
  churn_global
};

struct Run {
  Kernel kernel = Kernel::idle;
  Count blocks = 1;
  // A power of two.
  int block_threads = 1;
  Job job{};

  Count threads() const { return blocks * block_threads; }
  std::size_t shared_bytes() const {
    return kernel == Kernel::churn_shared ? sizeof(Word) * job.words * block_threads : 0;
  }
};

// Between the start of the array and memory elsewhere. Copies need only be queued until `wait`.
struct Route {
  std::string name;
  // The other end, after `wait`. Empty where that is no host memory.
  std::function<const void*()> host;
  std::function<void()> upload;
  std::function<void()> download;
  std::function<void()> wait;
};

struct Abilities {
  // Powers of two.
  int block_threads = 1;
  int wavefront = 1;
  Count shared_bytes = 0;
  Count texture_words = 0;
};

using Results = std::array<Word, witnesses + 1>;

class Rig {
 public:
  Rig() = default;
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  virtual ~Rig() = default;

  virtual Abilities abilities() const = 0;
  virtual void queue(const Run& run) = 0;
  virtual void finish() = 0;

  // These wait for the queued work.
  virtual Results results() = 0;
  virtual void read_array(Count first_word, std::span<Word> words) = 0;
  // Afterwards only kernels that do not use it may run.
  virtual void release_array() = 0;

  // For `bytes`, which `copy` moves. No route may outlive the rig.
  virtual std::vector<Route> host_routes(Count /*bytes*/, const Run& /*copy*/) { return {}; }
  // One, or none where this back end cannot reach that device.
  virtual std::vector<Route> peer_routes(Count /*bytes*/, const DeviceInfo& /*peer*/) { return {}; }
};

std::unique_ptr<Rig> open_cpu_rig(Count array_bytes, int threads);
std::unique_ptr<Rig> open_cuda_rig(int ordinal, Count array_bytes, int threads);
std::unique_ptr<Rig> open_opencl_rig(int ordinal, Count array_bytes, int threads);

}  // namespace headrace::probe
