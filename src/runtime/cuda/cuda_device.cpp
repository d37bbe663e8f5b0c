#include "runtime/cuda/cuda_device.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>

#include <dlfcn.h>
#include <fmt/format.h>

#include "base/threads.hpp"
#include "headrace/error.hpp"
#include "runtime/background.hpp"
#include "runtime/buffer.hpp"
#include "runtime/cuda/check.hpp"
#include "runtime/descriptions.hpp"
#include "runtime/staging.hpp"

namespace headrace {
namespace gpu {
namespace {

// Sums and counts come back through pinned memory of this size, which shortens each wait for them.
constexpr std::size_t landing_bytes = 128 << 10;

// No card keeps more blocks than this on one multiprocessor.
constexpr int max_blocks_per_multiprocessor = 32;

int attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal), "read the device's properties");
  return value;
}

DeviceProperties read_properties(int ordinal, int threads) {
  cudaDeviceProp cuda{};
  check(cudaGetDeviceProperties(&cuda, ordinal), "read the device's properties");
  const double transfers_per_second = 2e3 * attribute(cudaDevAttrMemoryClockRate, ordinal);
  return {.id = fmt::format("cuda:{}", ordinal),
          .name = cuda.name,
          .is_gpu = true,
          .host_threads = resolve_threads(threads),
          .peak_bandwidth = transfers_per_second * cuda.memoryBusWidth / 8,
          .multiprocessors = cuda.multiProcessorCount,
          .threads_per_multiprocessor = cuda.maxThreadsPerMultiProcessor,
          .shared_bytes_per_block = cuda.sharedMemPerBlockOptin,
          .has_grid_barrier = cuda.cooperativeLaunch != 0};
}

bool had_room(cudaError_t error) {
  if (error == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return false;
  }
  check(error, "allocate");
  return true;
}

// A stream-ordered pool of this context's own, which keeps what is freed for the next allocation.
class CudaPool final : public Allocator {
 public:
  explicit CudaPool(int ordinal) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, ordinal};
    cudaMemPool_t pool = nullptr;
    check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
    pool_.reset(pool);
    std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep), "configure the memory pool");
  }

  void* allocate(std::size_t bytes, void* stream) override {
    void* memory = nullptr;
    return had_room(cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), static_cast<cudaStream_t>(stream)))
               ? memory
               : nullptr;
  }

  void deallocate(void* memory, std::size_t /*bytes*/, void* stream) noexcept override {
    cudaFreeAsync(memory, static_cast<cudaStream_t>(stream));
  }

 private:
  OwnedPool pool_;
};

// For a card without pools, such as a virtual one. Freeing waits for the whole device.
class PlainCudaMemory final : public Allocator {
 public:
  void* allocate(std::size_t bytes, void* /*stream*/) override {
    void* memory = nullptr;
    return had_room(cudaMalloc(&memory, bytes)) ? memory : nullptr;
  }

  void deallocate(void* memory, std::size_t /*bytes*/, void* stream) noexcept override {
    cudaStreamSynchronize(static_cast<cudaStream_t>(stream));
    cudaFree(memory);
  }
};

std::shared_ptr<Allocator> allocator_for(int ordinal, const ContextOptions& options) {
  if (options.allocator) return options.allocator;
  if (attribute(cudaDevAttrMemoryPoolsSupported, ordinal) == 0) return std::make_shared<PlainCudaMemory>();
  return std::make_shared<CudaPool>(ordinal);
}

cudaPointerAttributes locate(const void* memory) {
  cudaPointerAttributes place{};
  check(cudaPointerGetAttributes(&place, memory), "locate an array");
  return place;
}

void require_device(int ordinal) {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "read the driver's version");
  if (driver == 0) {
    throw DeviceError(fmt::format(
        "no device cuda:{}: NVIDIA's driver is not installed; install it, or use the device cpu", ordinal));
  }
  int count = 0;
  check(cudaGetDeviceCount(&count), "find a GPU");
  if (ordinal >= count) {
    throw DeviceError(fmt::format("no device cuda:{}: the last one here is cuda:{}", ordinal, count - 1));
  }
  const int major = attribute(cudaDevAttrComputeCapabilityMajor, ordinal);
  const int minor = attribute(cudaDevAttrComputeCapabilityMinor, ordinal);
  if (major * 10 + minor < 75) {
    throw DeviceError(
        fmt::format("cuda:{} has compute capability {}.{}; Headrace needs 7.5", ordinal, major, minor));
  }
}

int blocks_per_multiprocessor(int ordinal, const void* kernel, const cudaFuncAttributes& code,
                              BlockShape block) {
  const KernelNeeds needs = {.block_threads = block.threads,
                             .registers = code.numRegs,
                             .shared_bytes = static_cast<Count>(code.sharedSizeBytes + block.shared_bytes)};
  if (const auto occupancy = occupancy_of(describe_device(ordinal).hardware, needs)) return occupancy->blocks;
  // A card that is newer than the planner.
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, block.threads, block.shared_bytes),
        "size a kernel");
  return blocks;
}

// Returns the device that was current.
int switch_device(int ordinal) noexcept {
  int previous = ordinal;
  cudaGetDevice(&previous);
  if (previous != ordinal) cudaSetDevice(ordinal);
  return previous;
}

// The runtime cannot tell without starting it.
bool has_started_first_device() {
  using GetState = int (*)(int device, unsigned* flags, int* is_active);
  static const auto get_state =
      reinterpret_cast<GetState>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDevicePrimaryCtxGetState"));
  unsigned flags = 0;
  int is_active = 0;
  return get_state == nullptr || get_state(0, &flags, &is_active) != 0 || is_active != 0;
}

// Device 0 also stands for no choice, and going back to that would start a GPU that nobody asked for.
void restore_device(int previous, int current) noexcept {
  if (previous != current && (previous != 0 || has_started_first_device())) cudaSetDevice(previous);
}

}  // namespace

CudaDevice::CudaDevice(int ordinal, const ContextOptions& options)
    : Device(read_properties(ordinal, options.threads), allocator_for(ordinal, options)),
      ordinal_(ordinal),
      stream_(static_cast<cudaStream_t>(options.stream)) {
  if (stream_ == nullptr) {
    check(cudaStreamCreate(&stream_), "create a stream");
    own_stream_.reset(stream_);
  }
  const std::size_t bytes = sizeof(double) * (1 + SumScratch::max_sums * max_blocks_per_multiprocessor *
                                                      properties().multiprocessors);
  void* scratch = nullptr;
  check(cudaMalloc(&scratch, bytes), "allocate");
  sum_scratch_.reset(static_cast<double*>(scratch));
  check(cudaMemsetAsync(scratch, 0, bytes, stream_), "clear memory");
  landing_ = pin(landing_bytes);
}

CudaDevice::~CudaDevice() {
  // Queued copies may still read the ring.
  const DeviceScope scope(*this);
  cudaStreamSynchronize(stream_);
}

int CudaDevice::enter() noexcept { return switch_device(ordinal_); }

void CudaDevice::leave(int previous) noexcept { restore_device(previous, ordinal_); }

bool CudaDevice::holds(const void* memory) const {
  const cudaPointerAttributes place = locate(memory);
  return place.type == cudaMemoryTypeDevice && place.device == ordinal_;
}

void CudaDevice::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0 || to == from) return;
  const cudaPointerAttributes to_place = locate(to);
  const cudaPointerAttributes from_place = locate(from);
  const cudaMemoryType target = to_place.type;
  const cudaMemoryType source = from_place.type;
  const bool is_upload = source == cudaMemoryTypeUnregistered && target == cudaMemoryTypeDevice;
  const bool is_download = source == cudaMemoryTypeDevice && target == cudaMemoryTypeUnregistered;
  const bool is_on_device = source == cudaMemoryTypeDevice && target == cudaMemoryTypeDevice;
  // A pool's memory is closed to other cards, whatever peer access they have. Only the peer copy may reach
  // it.
  if ((target == cudaMemoryTypeDevice && to_place.device != ordinal_) ||
      (source == cudaMemoryTypeDevice && from_place.device != ordinal_)) {
    if (!is_on_device) return copy_through_this_card(to, from, bytes);
    return check(cudaMemcpyPeerAsync(to, to_place.device, from, from_place.device, bytes, stream_),
                 "copy between GPUs");
  }
  // The waits below are deaf to another rank's failure, behind which the stream may be stuck.
  if (!is_on_device && Background::waits_must_attend()) synchronize();

  if ((is_upload || is_download) && bytes >= staging::smallest_copy) {
    const std::lock_guard lock(pinned_mutex_);
    if (!ring_)
      ring_.emplace(ordinal_, stream_, std::min(staging::most_lanes, threads()), staging::slot_bytes);
    if (is_upload) return ring_->upload(static_cast<char*>(to), static_cast<const char*>(from), bytes);
    return ring_->download(static_cast<char*>(to), static_cast<const char*>(from), bytes);
  }
  if (is_download && bytes <= landing_bytes) {
    const std::lock_guard lock(pinned_mutex_);
    check(cudaMemcpyAsync(landing_.get(), from, bytes, cudaMemcpyDeviceToHost, stream_), "copy");
    synchronize();
    std::memcpy(to, landing_.get(), bytes);
    return;
  }
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy");
  // CUDA has already staged an upload from ordinary memory when it returns.
  if (!is_on_device && !is_upload) synchronize();
}

void CudaDevice::copy_through_this_card(void* to, const void* from, std::size_t bytes) {
  const Buffer<char> here(*this, static_cast<Count>(bytes));
  copy(here.data(), from, bytes);
  copy(to, here.data(), bytes);
}

void CudaDevice::fill_bytes(void* memory, int byte, std::size_t bytes) {
  if (bytes > 0) check(cudaMemsetAsync(memory, byte, bytes, stream_), "fill memory");
}

void CudaDevice::synchronize() {
  while (Background::waits_must_attend() && cudaStreamQuery(stream_) == cudaErrorNotReady)
    Background::attend_current();
  check(cudaStreamSynchronize(stream_), "finish its work");
}

KernelFit CudaDevice::fit(const void* kernel, BlockShape block) {
  const std::lock_guard lock(fits_mutex_);
  KernelFit& fit = fits_[{kernel, block.threads}];
  if (fit.resident_blocks == 0) {
    cudaFuncAttributes code{};
    check(cudaFuncGetAttributes(&code, kernel), "load a kernel");
    if (block.shared_bytes > 0) {
      check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 static_cast<int>(block.shared_bytes)),
            "reserve shared memory");
    }
    const int blocks = blocks_per_multiprocessor(ordinal_, kernel, code, block);
    fit = {.resident_blocks =
               std::clamp(blocks, 1, max_blocks_per_multiprocessor) * properties().multiprocessors,
           .can_start_early = code.ptxVersion >= 90,
           .has_clusters = code.ptxVersion >= 90};
  }
  return fit;
}

SumScratch CudaDevice::sum_scratch() const {
  return {.block_sums = sum_scratch_.get() + 1, .arrivals = reinterpret_cast<unsigned*>(sum_scratch_.get())};
}

}  // namespace gpu

std::vector<std::string> list_cuda_devices() {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) {
    cudaGetLastError();
    return {};
  }
  std::vector<std::string> addresses;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    char address[32] = {};
    gpu::check(cudaDeviceGetPCIBusId(address, sizeof address, ordinal), "read the device's properties");
    addresses.emplace_back(address);
  }
  return addresses;
}

bool has_cuda_card() {
  int driver = 0;
  int count = 0;
  const bool has_card = cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0 &&
                        cudaGetDeviceCount(&count) != cudaErrorNoDevice;
  cudaGetLastError();
  return has_card;
}

std::shared_ptr<Device> open_cuda_device(int ordinal, const ContextOptions& options) {
  // The threads that stage a copy would each take it for a different stream.
  if (options.stream == cudaStreamPerThread)
    throw InputError("cudaStreamPerThread cannot be a context's stream");
  gpu::require_device(ordinal);
  struct Restore {
    int previous;
    int current;
    ~Restore() { gpu::restore_device(previous, current); }
  } const restore{gpu::switch_device(ordinal), ordinal};
  gpu::check(cudaSetDevice(ordinal), "start the device");
  gpu::require_device_code();
  return std::make_shared<gpu::CudaDevice>(ordinal, options);
}

}  // namespace headrace
