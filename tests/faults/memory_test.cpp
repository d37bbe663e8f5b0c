// Each allocation of a job fails in turn. The job then says so or is right, and leaves nothing behind.
#include <filesystem>

#include "faults/jobs.hpp"
#include "runtime/cpu/host_pool.hpp"
#include "runtime/device.hpp"
#include "support/allocations.hpp"
#include "support/devices.hpp"

namespace headrace::testing {
namespace {

// Takes from another context, and refuses one block.
class FailingAllocator final : public Allocator {
 public:
  explicit FailingAllocator(const Context& source) : source_(device_of(source)) {}
  void* allocate(std::size_t bytes, void* /*stream*/) override {
    return successes_left-- == 0 ? nullptr : source_->allocate(bytes);
  }
  void deallocate(void* memory, std::size_t bytes, void* /*stream*/) noexcept override {
    source_->deallocate(memory, bytes);
  }

  std::atomic<std::int64_t> successes_left = INT64_MAX;

 private:
  std::shared_ptr<Device> source_;
};

bool is_right_or_out_of_memory(const Job& job, const ContextOptions& options) {
  try {
    return job.run(options);
  } catch (const OutOfMemory&) {
    return true;
  } catch (const std::bad_alloc&) {
    return true;
  }
}

std::ptrdiff_t open_files() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

// With HEADRACE_TEST_HUGE=1 it is every one. Otherwise the steps grow.
std::int64_t next_failure(std::int64_t last) {
  return last + 1 + (is_set("HEADRACE_TEST_HUGE") ? 0 : last / 25);
}

class OutOfMemoryAnywhere : public OnEachDevice {};
RUN_ON_EACH_DEVICE(OutOfMemoryAnywhere);

TEST_P(OutOfMemoryAnywhere, OnTheHostLeavesNoLeak) {
  const ContextOptions options = {.device = GetParam(), .threads = 2};
  for (const Job& job : all_jobs()) {
    // This also makes what lasts as long as the process.
    ASSERT_TRUE(job.run(options)) << job.name;
    const std::ptrdiff_t files = open_files();
    const std::int64_t blocks = allocations::live_blocks();
    std::int64_t successes = 0;
    for (bool has_failed = true; has_failed; successes = next_failure(successes)) {
      allocations::fail_after(successes);
      const bool is_sound = is_right_or_out_of_memory(job, options);
      has_failed = allocations::stop_failing();
      ASSERT_TRUE(is_sound) << job.name << " after " << successes;
      ASSERT_EQ(allocations::live_blocks(), blocks) << job.name << " after " << successes;
    }
    EXPECT_GT(successes, 5) << job.name;
    EXPECT_EQ(open_files(), files) << job.name;
    EXPECT_TRUE(job.run(options)) << job.name;
  }
}

// The jobs' blocks are mostly too small for the pool, and their sample may miss it.
TEST(OutOfMemoryInTheHostsPool, LeavesNoLeak) {
  const Job job = {"Pool", [](const ContextOptions& /*where*/) {
                     cpu::HostPool pool;
                     pool.deallocate(pool.allocate(5 << 20, nullptr), 5 << 20, nullptr);
                     return true;
                   }};
  const ContextOptions options;
  const std::int64_t blocks = allocations::live_blocks();
  for (int successes = 0; successes < 4; ++successes) {
    allocations::fail_after(successes);
    is_right_or_out_of_memory(job, options);
    allocations::stop_failing();
    EXPECT_EQ(allocations::live_blocks(), blocks) << successes;
  }
}

TEST_P(OutOfMemoryAnywhere, OnTheDeviceLeavesNoLeak) {
  const auto allocator = std::make_shared<FailingAllocator>(context());
  const ContextOptions options = {
      .device = GetParam(), .threads = 2, .stream = context().stream(), .allocator = allocator};
  int failures = 0;
  for (const Job& job : all_jobs()) {
    for (std::int64_t successes = 0;; successes = next_failure(successes), ++failures) {
      allocator->successes_left = successes;
      ASSERT_TRUE(is_right_or_out_of_memory(job, options)) << job.name << " after " << successes;
      ASSERT_EQ(context().memory_usage().bytes, 0) << job.name << " after " << successes;
      if (allocator->successes_left >= 0) break;
    }
  }
  EXPECT_GT(failures, 100);
}

}  // namespace
}  // namespace headrace::testing
