// Shares a tree's units out among counters, each on a thread of its own. Batches end in any order, and the
// checkpoint moves past one only when all before it have ended too.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "base/stopwatch.hpp"
#include "queens/count/cursor.hpp"

namespace headrace::queens {

template <class Node>
class Counter {
 public:
  Counter() = default;
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;
  virtual ~Counter() = default;

  // For the next batch.
  virtual Count most_units() const = 0;
  // Empty if it was stopped.
  virtual std::optional<std::uint64_t> count(std::span<const Node> units, const std::stop_token& stop) = 0;
};

struct Standing {
  Checkpoint checkpoint;
  double fraction = 0;
};

template <class Tree>
class Workers {
 public:
  using Node = typename Tree::Node;

  // Throws BadCheckpoint where the tree has no such place.
  Workers(Tree& tree, const Checkpoint& start)
      : cursor_(tree, start.next), first_fraction_(cursor_.fraction()), standing_{start, first_fraction_} {
    standing_.checkpoint.next = cursor_.place();
  }

  void start(std::unique_ptr<Counter<Node>> counter) {
    threads_.emplace_back([this, own = std::move(counter)](const std::stop_token& stop) {
      try {
        work(*own, stop);
      } catch (...) {
        const std::scoped_lock lock(standing_mutex_);
        failure_ = std::current_exception();
        has_news_.notify_one();
      }
    });
  }

  // Returns whether the count has ended. Throws what a counter threw.
  bool wait_for(std::chrono::milliseconds time) {
    std::unique_lock lock(standing_mutex_);
    has_news_.wait_for(lock, time, [&] { return failure_ || standing_.checkpoint.next.empty(); });
    if (failure_) std::rethrow_exception(failure_);
    return standing_.checkpoint.next.empty();
  }

  void stop() {
    for (std::jthread& thread : threads_) thread.request_stop();
    threads_.clear();
  }

  // The share that earlier runs had done.
  double first_fraction() const { return first_fraction_; }

  Standing standing() {
    const std::scoped_lock lock(standing_mutex_);
    return standing_;
  }

 private:
  // A card that drives a display ends a launch after a few seconds.
  static constexpr double batch_seconds = 0.2;
  static constexpr double most_growth = 16;

  void work(Counter<Node>& counter, const std::stop_token& stop) {
    for (Count length = counter.most_units(); !stop.stop_requested();) {
      std::unique_lock lock(cursor_mutex_);
      if (cursor_.is_at_end()) return;
      const std::vector<Node> units = cursor_.take(length);
      const Count number = batches_taken_++;
      Standing after = {{0, cursor_.place()}, cursor_.fraction()};
      lock.unlock();

      if (!units.empty()) {
        Stopwatch stopwatch;
        const std::optional<std::uint64_t> solutions = counter.count(units, stop);
        if (!solutions) return;
        after.checkpoint.solutions = *solutions;
        const double fitting =
            static_cast<double>(units.size()) * std::min(most_growth, batch_seconds / stopwatch.lap());
        length = std::clamp<Count>(static_cast<Count>(fitting), 1, counter.most_units());
      }
      record(number, std::move(after));
    }
  }

  void record(Count number, Standing after) {
    const std::scoped_lock lock(standing_mutex_);
    ended_early_.emplace(number, std::move(after));
    while (auto batch = ended_early_.extract(batches_recorded_)) {
      std::uint64_t& solutions = batch.mapped().checkpoint.solutions;
      if (__builtin_add_overflow(solutions, standing_.checkpoint.solutions, &solutions))
        throw Error("the count has passed 2^64");
      standing_ = std::move(batch.mapped());
      ++batches_recorded_;
    }
    if (standing_.checkpoint.next.empty()) has_news_.notify_one();
  }

  std::mutex cursor_mutex_;
  Cursor<Tree> cursor_;
  Count batches_taken_ = 0;

  double first_fraction_;

  std::mutex standing_mutex_;
  std::condition_variable has_news_;
  Standing standing_;
  // Each with its own solutions alone.
  std::map<Count, Standing> ended_early_;
  Count batches_recorded_ = 0;
  std::exception_ptr failure_;

  // Last, so that they end first.
  std::vector<std::jthread> threads_;
};

}  // namespace headrace::queens
