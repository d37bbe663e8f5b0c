// Where work runs: a device, a stream on it, and an allocator.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

namespace headrace {

class Device;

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
  // "auto", "cpu", "cuda" or "cuda:N". A device that is named and missing is a DeviceError.
  std::string device = "auto";
  // CPU threads; 0 is all of them.
  int threads = 0;
  // A cudaStream_t, other than cudaStreamPerThread, that outlives the context. Without one, the context makes
  // a stream that orders itself with CUDA's legacy default stream. This and the allocator need a named
  // device.
  void* stream = nullptr;
  std::shared_ptr<Allocator> allocator;
  // For "auto": about how many bytes of memory traffic the whole job takes. A job that the CPU finishes
  // before a GPU has started stays on the CPU. Without this, "auto" takes a GPU wherever there is one.
  std::optional<double> expected_traffic;
};

struct MemoryUsage {
  std::size_t bytes = 0;
  std::size_t peak_bytes = 0;
};

// Copies share one device, which lives as long as anything made from it.
class Context {
 public:
  explicit Context(const ContextOptions& options = {});

  // "cpu" or "cuda:N".
  const std::string& device_id() const;
  // Such as "NVIDIA H100 80GB HBM3".
  const std::string& device_name() const;
  bool is_gpu() const;
  int threads() const;
  // The data sheet's memory bandwidth in bytes a second, where the device reports it.
  std::optional<double> peak_bandwidth() const;

  // The cudaStream_t that all work is queued on; null on the CPU.
  void* stream() const;
  // Waits for the queued work.
  void synchronize() const;

  // Device memory held by the objects made from this context. Blocks that wait in the pool are not counted.
  MemoryUsage memory_usage() const;
  void reset_peak_memory() const;

 private:
  friend const std::shared_ptr<Device>& device_of(const Context& context);
  std::shared_ptr<Device> device_;
};

}  // namespace headrace
