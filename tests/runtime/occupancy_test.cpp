// The planner's occupancy against NVIDIA's: the toolkit's calculator on any machine, and the driver on a GPU.
#include <algorithm>
#include <vector>

#include <cuda_occupancy.h>
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include "runtime/architectures.hpp"
#include "runtime/descriptions.hpp"
#include "runtime/device.hpp"
#include "support/devices.hpp"

namespace {

struct Kernel {
  const void* entry;
  std::string name;
};

std::vector<Kernel>& all_kernels() {
  static std::vector<Kernel> kernels;
  return kernels;
}

}  // namespace

// Before main, nvcc's code calls __cudaRegisterFunction for each kernel. The linker's --wrap sends that here.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" {
void __real___cudaRegisterFunction(void**, const char*, char*, const char*, int, void*, void*, void*, void*,
                                   int*);

void __wrap___cudaRegisterFunction(void** module, const char* entry, char* code, const char* name, int limit,
                                   void* thread, void* block, void* block_shape, void* grid_shape,
                                   int* warp) {
  all_kernels().push_back({entry, name});
  __real___cudaRegisterFunction(module, entry, code, name, limit, thread, block, block_shape, grid_shape,
                                warp);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace headrace::testing {
namespace {

int planned_blocks(const Hardware& hardware, const KernelNeeds& kernel) {
  return occupancy_of(hardware, kernel).value_or(Occupancy{.blocks = -1}).blocks;
}

// Negative where it fails.
int calculated_blocks(Version capability, const UnitLimits& limits, const KernelNeeds& kernel) {
  cudaOccDeviceProp card;
  card.computeMajor = capability.major;
  card.computeMinor = capability.minor;
  card.numSms = 1;
  card.warpSize = 32;
  card.maxThreadsPerBlock = limits.threads_per_block;
  card.maxThreadsPerMultiprocessor = 32 * limits.wavefronts;
  card.regsPerBlock = limits.registers_per_block;
  card.regsPerMultiprocessor = limits.registers;
  card.sharedMemPerBlock = 48 << 10;
  card.sharedMemPerBlockOptin = limits.shared_bytes_per_block;
  card.sharedMemPerMultiprocessor = limits.shared_bytes;
  card.reservedSharedMemPerBlock = limits.shared_reserve;
  cudaFuncAttributes code{};
  code.maxThreadsPerBlock = limits.threads_per_block;
  code.numRegs = kernel.registers;
  code.maxDynamicSharedSizeBytes = static_cast<int>(limits.shared_bytes_per_block);
  const cudaOccFuncAttributes attributes = code;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  const cudaOccError error = cudaOccMaxActiveBlocksPerMultiprocessor(
      &result, &card, &attributes, &state, kernel.block_threads, kernel.shared_bytes);
  return error == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : -2;
}

TEST(Occupancy, EqualsTheToolkitsCalculator) {
  std::vector<Version> capabilities = {{7, 0}, {7, 5}, {8, 0}, {8, 6}, {8, 7}, {8, 9}, {9, 0}};
  if (CUDART_VERSION >= 13000) capabilities.insert(capabilities.end(), {{10, 0}, {10, 3}, {11, 0}, {12, 0}});
  for (const Version capability : capabilities) {
    DeviceInfo card = {
        .hardware = {.units = 1, .limits = {.threads_per_block = 1024, .registers_per_block = 65536}}};
    identify_nvidia(card, capability);
    UnitLimits& limits = card.hardware.limits;
    limits.shared_bytes_per_block = limits.shared_bytes - limits.shared_reserve;
    const auto most = static_cast<int>(limits.shared_bytes_per_block);
    for (const int threads : {1, 32, 33, 64, 96, 128, 160, 256, 384, 512, 672, 1000, 1024, 1025}) {
      for (int registers = 0; registers <= 258; ++registers) {
        for (const int shared : {0, 1, 2049, 6272, 6273, 16384, 20000, 49152, most / 2, most, most + 1}) {
          const KernelNeeds kernel = {threads, registers, shared};
          ASSERT_EQ(planned_blocks(card.hardware, kernel), calculated_blocks(capability, limits, kernel))
              << card.architecture << ": " << threads << " threads, " << registers << " registers, " << shared
              << " bytes";
        }
      }
    }
  }
}

TEST(Occupancy, FindsTheKernelsOfEveryEngine) {
  using namespace ::testing;
  for (const char* part : {"measure_kernel", "resident_cg", "galerkin", "cub"})
    EXPECT_THAT(all_kernels(), Contains(Field(&Kernel::name, HasSubstr(part)))) << part;
}

class OccupancyOnAGpu : public ::testing::Test {
 protected:
  void SetUp() override { require_device("cuda", context); }

  std::unique_ptr<Context> context;
};

TEST_F(OccupancyOnAGpu, EqualsTheDriversForEveryKernel) {
  const DeviceScope scope(*device_of(*context));
  const Hardware hardware = describe(*device_of(*context)).hardware;
  for (const Kernel& kernel : all_kernels()) {
    cudaFuncAttributes code{};
    ASSERT_EQ(cudaFuncGetAttributes(&code, kernel.entry), cudaSuccess) << kernel.name;
    const auto fixed = static_cast<int>(code.sharedSizeBytes);
    const int most = static_cast<int>(hardware.limits.shared_bytes_per_block) - fixed;
    ASSERT_EQ(cudaFuncSetAttribute(kernel.entry, cudaFuncAttributeMaxDynamicSharedMemorySize, most),
              cudaSuccess)
        << kernel.name;
    for (int threads = 32; threads <= code.maxThreadsPerBlock; threads += 32) {
      for (const int dynamic : {0, 1000, most / 5, most}) {
        int blocks = 0;
        ASSERT_EQ(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel.entry, threads, dynamic),
                  cudaSuccess);
        ASSERT_EQ(planned_blocks(hardware, {threads, code.numRegs, fixed + dynamic}), blocks)
            << kernel.name << ": " << threads << " threads, " << dynamic << " dynamic bytes";
      }
    }
  }
}

}  // namespace
}  // namespace headrace::testing
