// Numbered tasks on CPU threads, for host work that may throw. OpenMP alone would end the program there.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>

#include "base/threads.hpp"

namespace headrace {

// Calls `run(task, worker)` for each task below `count`, starting them in order. `worker` is below `threads`,
// and 0 on the calling thread. If tasks throw, the caller gets what the lowest of them threw, as it would
// from a serial loop.
template <class Run>
void run_tasks(std::int64_t count, int threads, const Run& run) {
  std::atomic<std::int64_t> next = 0;
  std::mutex failure_mutex;
  std::int64_t failed_task = count;
  std::exception_ptr failure;

  run_on_threads(count > 1 ? threads : 1, [&](int worker, int /*workers*/) {
    for (std::int64_t task = next++; task < count; task = next++) {
      try {
        run(task, worker);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(failure_mutex);
        if (task < failed_task) {
          failed_task = task;
          failure = std::current_exception();
        }
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

// The items from 0 to `size`, cut into blocks of `length` that make a task each.
struct Blocks {
  std::int64_t size = 0;
  std::int64_t length = 1 << 16;

  std::int64_t count() const { return (size + length - 1) / length; }
  std::int64_t begin(std::int64_t block) const { return block * length; }
  std::int64_t end(std::int64_t block) const { return std::min(size, (block + 1) * length); }
};

// Calls `run(begin, end)` for each block.
template <class Run>
void run_blocks(const Blocks& blocks, int threads, const Run& run) {
  run_tasks(blocks.count(), threads,
            [&](std::int64_t block, int /*worker*/) { run(blocks.begin(block), blocks.end(block)); });
}

}  // namespace headrace
