// The choice of a thread count, on made-up times.
#include "base/thread_governor.hpp"

#include <atomic>
#include <vector>

#include <gtest/gtest.h>

namespace headrace::testing {
namespace {

constexpr double time_slice = 4e-3;

// Runs loops that take one thread `work` seconds each, and that lose a time slice with more threads than
// `free_cores`.
class Machine {
 public:
  explicit Machine(int threads) : threads_(threads) {}

  // Returns the time over that of one thread.
  double run(int loops, double work, int free_cores) {
    const double start = now_;
    for (int loop = 0; loop < loops; ++loop) {
      if (governor_.limit() < threads_) governor_.retry(now_);
      const int threads = std::min(threads_, governor_.limit());
      const double elapsed = work / threads + (threads > free_cores ? time_slice : 0);
      now_ += elapsed;
      if (threads == 1) continue;
      if (elapsed < ThreadGovernor::short_loop) {
        governor_.note_short(elapsed);
      } else {
        governor_.note({threads, elapsed, work, work / threads}, now_);
      }
    }
    return (now_ - start) / (loops * work);
  }

 private:
  ThreadGovernor governor_;
  int threads_;
  double now_ = 100;
};

TEST(ThreadGovernor, LeavesAnIdleMachineAllItsThreads) {
  for (const double work : {50e-6, 20e-3}) EXPECT_NEAR(Machine(16).run(10'000, work, 16), 1.0 / 16, 1e-6);
}

TEST(ThreadGovernor, RidesOutAHiccup) {
  Machine machine(16);
  machine.run(1000, 2e-3, 16);
  machine.run(1, 2e-3, 1);
  EXPECT_NEAR(machine.run(100, 2e-3, 16), 1.0 / 16, 1e-6);
}

TEST(ThreadGovernor, CostsLittleMoreThanOneThreadOnAFullMachine) {
  for (const int threads : {2, 16, 128}) {
    EXPECT_LT(Machine(threads).run(1000, 50e-6, 1), 1.6) << threads;
    EXPECT_LT(Machine(threads).run(200'000, 50e-6, 1), 1.02) << threads;
  }
}

TEST(ThreadGovernor, UsesTheCoresThatAreFree) { EXPECT_LT(Machine(16).run(100'000, 400e-6, 5), 0.3); }

TEST(ThreadGovernor, KeepsItsThreadsForLoopsFarLongerThanATimeSlice) {
  EXPECT_LT(Machine(4).run(100, 0.1, 1), 0.3);
}

TEST(ThreadGovernor, TakesItsThreadsBackWhenTheLoadEnds) {
  Machine machine(16);
  machine.run(100'000, 100e-6, 1);
  machine.run(20'000, 100e-6, 16);
  EXPECT_NEAR(machine.run(1000, 100e-6, 16), 1.0 / 16, 1e-6);
}

TEST(RunOnThreads, CallsEachWorkerOnceAndMayBeNested) {
  std::vector<std::atomic<int>> calls(3);
  std::atomic<int> count = 0;
  run_on_threads(3, [&](int worker, int workers) {
    count = workers;
    run_on_threads(3, [&](int inner, int inner_workers) { calls[worker] += inner == 0 ? 1 : inner_workers; });
  });
  for (int worker = 0; worker < 3; ++worker) EXPECT_EQ(calls[worker], worker < count ? 1 : 0);
}

}  // namespace
}  // namespace headrace::testing
