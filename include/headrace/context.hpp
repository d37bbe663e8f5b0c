// Where work runs: a device, a stream on it, and an allocator.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

struct ContextState;

// How halos and sums travel between the parts of a solve. docs/distributed.md says what `automatic` takes.
enum class Transport {
  automatic,
  peer,   // one process: straight into the other part's memory
  nccl,   // ranks on GPUs: by NCCL, on the stream
  mpi,    // ranks: by MPI, from the device's own memory; on GPUs that needs a GPU-aware MPI
  staged  // GPUs: through pinned host memory
};

// "auto", or as above.
std::string_view to_string(Transport transport);

// A source of device memory to use in place of the context's own pool. Memory is used in the order of
// `stream`, a cudaStream_t (null on the CPU), and must be aligned to 256 bytes on a GPU and 64 on the CPU.
class Allocator {
 public:
  virtual ~Allocator() = default;
  // Returns null, or throws, when there is no memory.
  virtual void* allocate(std::size_t bytes, void* stream) = 0;
  virtual void deallocate(void* memory, std::size_t bytes, void* stream) noexcept = 0;
};

struct ContextOptions {
  // "auto", "cpu", "cuda" or "cuda:N". A device that is named and missing is a DeviceError. A list, such as
  // "cuda:0,1", splits each square Matrix into a part for each entry; one may repeat, as in "cpu:0,0".
  std::string device = "auto";
  // CPU threads, which the parts of a list share out; 0 is all of them.
  int threads = 0;
  // A cudaStream_t, other than cudaStreamPerThread, that outlives the context. Without one, the context makes
  // a stream that orders itself with CUDA's legacy default stream. This and the allocator need one named
  // device.
  void* stream = nullptr;
  std::shared_ptr<Allocator> allocator;
  // For "auto": about how many bytes of memory traffic the whole job takes. A job that the CPU finishes
  // before a GPU has started stays on the CPU. Without this, "auto" takes a GPU wherever there is one.
  std::optional<double> expected_traffic;

  Transport transport = Transport::automatic;
};

struct MemoryUsage {
  std::size_t bytes = 0;
  std::size_t peak_bytes = 0;
};

// Copies share their devices, which live as long as anything made from them.
class Context {
 public:
  explicit Context(const ContextOptions& options = {});

  // "cpu", "cuda:N" or a list.
  const std::string& device_id() const;
  // Such as "NVIDIA H100 80GB HBM3".
  const std::string& device_name() const;
  bool is_gpu() const;
  int threads() const;
  // How many parts a matrix has: the devices of a list, or the MPI ranks. And this process's rank.
  int parts() const;
  int rank() const;
  // Why "auto" did without a GPU that the machine has, such as a driver that is too old. The same on all
  // ranks.
  const std::vector<std::string>& notes() const;

  // The cudaStream_t that all work is queued on; null on the CPU. Of a list it is the first device's, where
  // a DeviceVector lives too.
  void* stream() const;
  // Waits for the queued work.
  void synchronize() const;

  // Device memory held by the objects made from this context. Blocks that wait in the pool are not counted.
  MemoryUsage memory_usage() const;
  void reset_peak_memory() const;

 private:
  friend const ContextState& state_of(const Context& context);
  friend Context context_of(ContextState state);

  explicit Context(std::shared_ptr<const ContextState> state, std::nullptr_t /*tag*/)
      : state_(std::move(state)) {}
  std::shared_ptr<const ContextState> state_;
};

}  // namespace headrace
