#include <future>

#include "faults/jobs.hpp"
#include "support/devices.hpp"

namespace headrace::testing {
namespace {

class SeveralThreads : public OnEachDevice {};
RUN_ON_EACH_DEVICE(SeveralThreads);

// Two run each job at the same time, and the others are elsewhere in the list.
TEST_P(SeveralThreads, RunEveryEngineAtOnce) {
  const std::vector<Job> jobs = all_jobs();
  const auto run_all_from = [&](std::size_t first) {
    for (std::size_t i = 0; i < 2 * jobs.size(); ++i) {
      const Job& job = jobs[(first + i) % jobs.size()];
      EXPECT_TRUE(job.run({.device = GetParam(), .threads = 2})) << job.name;
    }
  };
  std::vector<std::future<void>> threads;
  for (const std::size_t first : {0, 0, 4, 8})
    threads.push_back(std::async(std::launch::async, run_all_from, first));
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace
}  // namespace headrace::testing
