// A thread that runs one job at a time for its owner. It lives on between them, and so do the threads that it
// copies with.
#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

namespace headrace::match {

class Errands {
 public:
  // The last job has ended.
  template <class Job>
  void start(Job job) {
    if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
    const std::scoped_lock lock(mutex_);
    job_ = std::packaged_task<void()>(std::move(job));
    done_ = job_.get_future();
    has_job_.notify_one();
  }

  // Both wait for the job. The first throws what it threw.
  void finish() { done_.get(); }
  void abandon() const noexcept {
    if (done_.valid()) done_.wait();
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (has_job_.wait(lock, stop, [&] { return job_.valid(); })) std::exchange(job_, {})();
  }

  std::future<void> done_;
  std::mutex mutex_;
  std::condition_variable_any has_job_;
  std::packaged_task<void()> job_;
  std::jthread thread_;
};

}  // namespace headrace::match
