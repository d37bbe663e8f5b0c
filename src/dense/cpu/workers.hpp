// The threads that share one dense matrix, which may be only the caller's own.
#pragma once

#include <functional>
#include <span>

#include "base/tasks.hpp"
#include "runtime/buffer.hpp"

namespace headrace::dense {

// Memory that one thread uses again and again.
class Scratch {
 public:
  explicit Scratch(Device& device) : device_(&device) {}

  // It forgets what was there.
  template <class T>
  T* take(Count count) {
    const auto bytes = static_cast<Count>(count * sizeof(T));
    if (bytes > memory_.size()) {
      memory_ = {};
      memory_ = {*device_, bytes + bytes / 4};
    }
    return reinterpret_cast<T*>(memory_.data());
  }

 private:
  Device* device_;
  Buffer<char> memory_;
};

struct alignas(64) Worker {
  explicit Worker(Device& device) : left(device), right(device) {}

  // For the operands of a product.
  Scratch left;
  Scratch right;
  // Multiplications that it has yet to report.
  double unreported = 0;
  // May be empty, and may throw.
  std::function<void(double multiplications)> report;

  void count(double multiplications) {
    constexpr double worth_reporting = 2e7;
    unreported += multiplications;
    if (unreported > worth_reporting && report) report(std::exchange(unreported, 0));
  }
};

// The first is the caller.
class Workers {
 public:
  explicit Workers(std::span<Worker> all) : all_(all) {}

  Worker& own() const { return all_.front(); }
  int size() const { return static_cast<int>(all_.size()); }

  // Calls body(task, worker) for each. `cycles` is about how long they take together.
  template <class Body>
  void run(Count tasks, double cycles, const Body& body) const {
    constexpr double worth_sharing = 2e4;
    if (size() > 1 && cycles > worth_sharing)
      return run_tasks(tasks, size(), [&](Count task, int worker) { body(task, all_[worker]); });
    for (Count task = 0; task < tasks; ++task) body(task, own());
  }

  // Calls body(begin, end) for stretches of a range, in which an item takes so many cycles.
  template <class Body>
  void share(Index first, Index last, Index stretch, double cycles, const Body& body) const {
    run(divide_up(last - first, stretch), cycles * (last - first), [&](Count task, Worker& /*worker*/) {
      const auto begin = static_cast<Index>(first + task * stretch);
      body(begin, begin + std::min(stretch, last - begin));
    });
  }

 private:
  std::span<Worker> all_;
};

}  // namespace headrace::dense
