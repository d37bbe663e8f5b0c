// Brings the next chunk of text to a device, on a thread and a stream of its own, while the last is scanned.
#pragma once

#include <optional>
#include <string_view>

#include "match/scan/errands.hpp"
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
  void abandon() const noexcept { copier_.abandon(); }

 private:
  std::uint8_t* next_slot(Count bytes);

  Device& device_;
  Buffer<std::uint8_t> slots_[2];
  int slot_ = 0;

  std::optional<Context> second_stream_;
  Errands copier_;
};

}  // namespace headrace::match
