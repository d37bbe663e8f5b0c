// OpenCL's queues, copies and programs, on its first device.
#include <numeric>

#include "runtime/opencl/program.hpp"
#include "support/errors.hpp"
#include "support/inventory.hpp"

namespace headrace::testing {
namespace {

using opencl::Queue;

class Opencl : public ::testing::Test {
 protected:
  void SetUp() override { require_device("opencl", device); }

  DeviceInfo device;
};

TEST_F(Opencl, CopiesByEveryPairOfRoutes) {
  Queue queue(device.ordinal, 3);
  // More than the ring holds, and no whole number of its slots.
  std::vector<int> sent(2'000'003);
  const std::size_t bytes = sent.size() * sizeof(int);
  constexpr std::size_t offset = 12;
  const opencl::Memory memory = queue.allocate(offset + bytes);
  for (const auto out : {Queue::Route::driver, Queue::Route::ring}) {
    for (const auto back : {Queue::Route::driver, Queue::Route::ring}) {
      std::iota(sent.begin(), sent.end(), sent.back());
      std::vector<int> received(sent.size());
      queue.upload(memory.get(), offset, sent.data(), bytes, out);
      queue.download(received.data(), memory.get(), offset, bytes, back);
      EXPECT_TRUE(received == sent);
    }
  }
}

TEST_F(Opencl, RunsAKernel) {
  Queue queue(device.ordinal);
  const char* source =
      "kernel void count(global int* to, int step) { to[get_global_id(0)] = FIRST + step * get_global_id(0); "
      "}";
  std::vector<int> counts(4);
  const opencl::Memory memory = queue.allocate(sizeof(int) * counts.size());
  opencl::Program(queue, source, "-DFIRST=5").kernel("count").launch(2, 2, memory.get(), 10);
  queue.download(counts.data(), memory.get(), 0, sizeof(int) * counts.size());
  EXPECT_THAT(counts, ::testing::ElementsAre(5, 15, 25, 35));
}

TEST_F(Opencl, NamesItsFailures) {
  EXPECT_THAT([] { Queue(4096); }, fails_with<DeviceError>("no device opencl:4096: the last one here is"));
  const Queue queue(device.ordinal);
  EXPECT_THAT([&] { queue.allocate(device.largest_allocation + 1); },
              fails_with<OutOfMemory>("one array may have"));
  EXPECT_THAT([&] { opencl::Program(queue, "kernel void f() { undeclared_name; }"); },
              fails_with<DeviceError>("undeclared_name"));
}

}  // namespace
}  // namespace headrace::testing
