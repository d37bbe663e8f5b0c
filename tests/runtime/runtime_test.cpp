#include <algorithm>
#include <numeric>
#include <sstream>
#include <vector>

#include <gmock/gmock.h>

#include "base/threads.hpp"
#include "headrace/device_vector.hpp"
#include "runtime/cpu/host_pool.hpp"
#include "runtime/primitives.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"
#include "support/matrices.hpp"

namespace headrace::testing {
namespace {

TEST(Context, NamesTheDevicesItKnows) {
  EXPECT_EQ(Context({.device = "CPU"}).device_id(), "cpu");
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:0x", "cudax", ""}) {
    EXPECT_THAT([&] { Context({.device = name}); }, fails_with("use auto, cpu, cuda, cuda:N")) << name;
  }
}

TEST(Context, NeverFallsBackFromANamedDevice) {
  EXPECT_THROW(Context({.device = "cuda:4096"}), DeviceError);
  EXPECT_THROW(Context({.device = "opencl"}), DeviceError);
}

TEST(Context, NeedsANamedDeviceForAStream) {
  int stream = 0;
  EXPECT_THAT([&] { Context({.stream = &stream}); }, fails_with("name it"));
  EXPECT_THAT([&] { Context({.device = "cpu", .stream = &stream}); }, fails_with("CUDA stream"));
}

TEST(Context, KeepsASmallJobOnTheCpu) { EXPECT_EQ(Context({.expected_traffic = 1e6}).device_id(), "cpu"); }

TEST(Context, TakesAThreadCount) {
  EXPECT_EQ(Context({.device = "cpu", .threads = 3}).threads(), 3);
  EXPECT_THAT([] { Context({.device = "cpu", .threads = -1}); }, fails_with("thread count"));
}

class Runtime : public OnEachDevice {
 protected:
  Device& device() const { return *device_of(context()); }
};
RUN_ON_EACH_DEVICE(Runtime);

TEST_P(Runtime, CopiesAnySizeBothWays) {
  // Past the staging ring's whole size, and not in whole slots.
  for (const int size : {0, 1, 1000, 262'144, 262'145, 5'000'003}) {
    const Vector sent = random_vector(size, size);
    Vector received(size);
    const DeviceVector first(context(), sent);
    const DeviceVector second(context(), std::span<const double>(first));
    second.copy_to(received);
    EXPECT_TRUE(received == sent) << size;
  }
}

TEST_P(Runtime, FreesTheSourceForReuseOnReturn) {
  Vector source(3'000'000, 1.0);
  const DeviceVector ones(context(), source);
  std::ranges::fill(source, 2.0);
  const DeviceVector twos(context(), source);
  ones.copy_to(source);
  EXPECT_EQ(std::ranges::count(source, 1.0), std::ssize(source));
}

TEST_P(Runtime, RefusesACopyOfAnotherLength) {
  DeviceVector vector(context(), 3);
  EXPECT_THAT([&] { vector.copy_from(Vector(4)); }, fails_with("3 and 4 values"));
}

TEST_P(Runtime, CountsMemoryAndReusesIt) {
  const double* first_place = nullptr;
  {
    const DeviceVector vector(context(), 1'000'000);
    first_place = vector.data();
    EXPECT_EQ(context().memory_usage().bytes, 8'000'000);
  }
  EXPECT_EQ(context().memory_usage().bytes, 0);
  EXPECT_EQ(context().memory_usage().peak_bytes, 8'000'000);
  context().reset_peak_memory();
  EXPECT_EQ(context().memory_usage().peak_bytes, 0);
  EXPECT_EQ(DeviceVector(context(), 1'000'000).data(), first_place);
}

TEST_P(Runtime, StaysUsableAfterRunningOutOfMemory) {
  EXPECT_THROW(DeviceVector(context(), std::size_t{1} << 62), OutOfMemory);
#ifndef __SANITIZE_ADDRESS__  // which ends the program on such a request
  EXPECT_THROW(DeviceVector(context(), std::size_t{1} << 47), OutOfMemory);
#endif
  Vector received(2);
  DeviceVector(context(), Vector{1, 2}).copy_to(received);
  EXPECT_THAT(received, ::testing::ElementsAre(1, 2));
}

TEST_P(Runtime, TurnsLengthsIntoOffsets) {
  for (const int size : {1, 2, 100'001}) {
    std::vector<Count> lengths(size);
    for (int i = 0; i < size; ++i) lengths[i] = Count{i % 7} << 30;
    auto buffer = Buffer<Count>::copy_of(device(), lengths.data(), size);
    std::exclusive_scan(lengths.begin(), lengths.end(), lengths.begin(), Count{0});
    EXPECT_EQ(lengths_to_offsets(device(), buffer), lengths.back());
    EXPECT_TRUE(buffer.to_host() == lengths);
  }
}

TEST_P(Runtime, SortsStablyByTheLowBits) {
  constexpr int size = 50'001;
  for (const int bits : {1, 11, 43}) {
    std::vector<std::uint64_t> keys(size);
    std::vector<Count> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::transform(order, keys.begin(), scramble);
    auto key_buffer = Buffer<std::uint64_t>::copy_of(device(), keys.data(), size);
    auto value_buffer = Buffer<Count>::copy_of(device(), order.data(), size);
    sort_by_key(device(), key_buffer, value_buffer, bits);
    std::ranges::stable_sort(order, {}, [&](Count i) { return keys[i] << (64 - bits); });
    EXPECT_TRUE(value_buffer.to_host() == order) << bits;
    EXPECT_EQ(key_buffer.to_host().back(), keys[order.back()]);
  }
}

TEST(Threads, KeepToAContainersQuota) {
  for (const auto& [text, threads] : {std::pair{"200000 100000\n", 2},
                                      {"250000 100000\n", 3},
                                      {"1000 100000\n", 1},
                                      {"max 100000\n", max_threads},
                                      {"", max_threads}}) {
    std::istringstream cpu_max(text);
    EXPECT_EQ(threads_in_quota(cpu_max), threads) << text;
  }
}

TEST(HostPool, CutsNewBlocksFromOldOnesAndGivesIdleOnesBack) {
  constexpr std::size_t unit = 16 << 20;
  cpu::HostPool pool;
  char* const whole = static_cast<char*>(pool.allocate(3 * unit, nullptr));
  pool.deallocate(whole, 3 * unit, nullptr);
  for (int part = 0; part < 3; ++part) EXPECT_EQ(pool.allocate(unit, nullptr), whole + part * unit);
  for (const int part : {0, 2, 1}) pool.deallocate(whole + part * unit, unit, nullptr);
  EXPECT_EQ(pool.allocate(3 * unit, nullptr), whole);
  pool.deallocate(whole, 3 * unit, nullptr);

  for (std::size_t bytes = 4 * unit; bytes < 9 * unit; bytes += unit) {
    pool.deallocate(pool.allocate(bytes, nullptr), bytes, nullptr);
    EXPECT_LE(pool.held_bytes(), 1.5 * bytes);
  }
}

}  // namespace
}  // namespace headrace::testing
