// NVIDIA's GPUs, as CUDA describes them.
#include <map>
#include <mutex>

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "runtime/architectures.hpp"
#include "runtime/cuda/check.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::gpu {
namespace {

int driver_version() {
  int version = 0;
  check(cudaDriverGetVersion(&version), "read the driver's version");
  return version;
}

std::string version_text(int version) {
  return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
}

double hertz(cudaDeviceAttr clock, int ordinal) {
  int kilohertz = 0;
  if (cudaDeviceGetAttribute(&kilohertz, clock, ordinal) != cudaSuccess) cudaGetLastError();
  return 1e3 * kilohertz;
}

DeviceInfo read_description(int ordinal) {
  cudaDeviceProp cuda{};
  check(cudaGetDeviceProperties(&cuda, ordinal), "read the device's properties");
  DeviceInfo device = {.backend = Backend::cuda,
                       .ordinal = ordinal,
                       .id = fmt::format("cuda:{}", ordinal),
                       .name = printable(cuda.name),
                       .vendor = "NVIDIA",
                       .driver = version_text(driver_version()),
                       .is_gpu = true,
                       .hardware = {.units = cuda.multiProcessorCount, .wavefront = cuda.warpSize},
                       .clock_hertz = hertz(cudaDevAttrClockRate, ordinal),
                       .memory_bytes = static_cast<std::int64_t>(cuda.totalGlobalMem),
                       .largest_allocation = static_cast<std::int64_t>(cuda.totalGlobalMem),
                       .caches = {{"L2", cuda.l2CacheSize}},
                       .bus_address = fmt::format("{:04x}:{:02x}:{:02x}.0", cuda.pciDomainID, cuda.pciBusID,
                                                  cuda.pciDeviceID)};
  identify_nvidia(device, {cuda.major, cuda.minor});

  // The driver has the last word. Only the granules, and so the use of registers, need a known architecture.
  UnitLimits& limits = device.hardware.limits;
  limits.wavefronts = cuda.maxThreadsPerMultiProcessor / cuda.warpSize;
  limits.blocks = cuda.maxBlocksPerMultiProcessor;
  limits.threads_per_block = cuda.maxThreadsPerBlock;
  limits.registers_per_block = cuda.regsPerBlock;
  limits.shared_bytes_per_block = static_cast<std::int64_t>(cuda.sharedMemPerBlockOptin);
  limits.shared_reserve = static_cast<int>(cuda.reservedSharedMemPerBlock);
  if (limits.registers > 0) {
    limits.registers = cuda.regsPerMultiprocessor;
    limits.shared_bytes = static_cast<std::int64_t>(cuda.sharedMemPerMultiprocessor);
  }

  const double bandwidth = memory_bandwidth(hertz(cudaDevAttrMemoryClockRate, ordinal), cuda.memoryBusWidth);
  if (bandwidth > 0) device.peak_bandwidth = bandwidth;
  if (cuda.integrated != 0) {
    device.link = "shares the host's memory";
  } else {
    describe_link(device);
  }
  return device;
}

std::string advice_on(cudaError_t error) {
  const int driver = driver_version();
  if (driver == 0) return "CUDA: NVIDIA's driver is not installed; install it to use an NVIDIA card";
  if (error == cudaErrorInsufficientDriver) {
    return fmt::format("CUDA: the driver is for {}, and this build needs {}; update it", version_text(driver),
                       version_text(CUDART_VERSION));
  }
  return fmt::format(
      "CUDA: {}; see whether nvidia-smi lists a card, and whether CUDA_VISIBLE_DEVICES hides it",
      cudaGetErrorString(error));
}

}  // namespace

const DeviceInfo& describe_device(int ordinal) {
  static std::mutex mutex;
  static std::map<int, DeviceInfo> known;
  const std::lock_guard lock(mutex);
  if (!known.contains(ordinal)) known.emplace(ordinal, read_description(ordinal));
  return known.at(ordinal);
}

Inventory list_devices() {
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
    cudaGetLastError();
    return {.advice = {advice_on(error)}};
  }
  Inventory inventory;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      inventory.devices.push_back(describe_device(ordinal));
    } catch (const Error& error) {
      inventory.advice.push_back(fmt::format("cuda:{}: {}; see what nvidia-smi says", ordinal, error.what()));
    }
  }
  return inventory;
}

}  // namespace headrace::gpu
