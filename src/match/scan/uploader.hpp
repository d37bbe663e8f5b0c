// Brings the next chunk of text to a device, on a thread and a stream of its own, while the last is scanned.
#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>

#include "runtime/buffer.hpp"

namespace headrace::match {

class Uploader {
 public:
  explicit Uploader(Device& device) : device_(device) {}

  // For a chunk that has nothing to overlap with.
  const std::uint8_t* upload_now(std::string_view text);

  // These take turns. What `finish` returns stays valid until the second `start` after it.
  void start(std::string_view text);
  const std::uint8_t* finish();
  // Returns once the text of the last `start` is no longer read.
  void abandon() const noexcept;

 private:
  std::uint8_t* next_slot(Count bytes);
  void serve(const std::stop_token& stop);

  Device& device_;
  Buffer<std::uint8_t> slots_[2];
  int slot_ = 0;

  std::optional<Context> second_stream_;
  std::future<void> uploaded_;
  std::mutex mutex_;
  std::condition_variable_any has_job_;
  std::packaged_task<void()> job_;
  // One thread for all chunks, which keeps the threads that it copies with.
  std::jthread thread_;
};

}  // namespace headrace::match
