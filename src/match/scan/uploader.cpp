#include "match/scan/uploader.hpp"

#include "match/walk/stride.hpp"

namespace headrace::match {

const std::uint8_t* Uploader::upload_now(std::string_view text) {
  std::uint8_t* slot = next_slot(std::ssize(text));
  device_.copy(slot, text.data(), text.size());
  return slot;
}

void Uploader::start(std::string_view text) {
  if (!second_stream_)
    second_stream_.emplace(ContextOptions{.device = device_.properties().id, .threads = device_.threads()});
  Device& second = *device_of(*second_stream_);
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  std::uint8_t* slot = next_slot(std::ssize(text));
  // The second stream knows nothing of the work that made the text, or that allocated or last read the slot.
  device_.synchronize();

  const std::scoped_lock lock(mutex_);
  job_ = std::packaged_task<void()>([&second, slot, text] {
    const DeviceScope scope(second);
    second.copy(slot, text.data(), text.size());
    second.synchronize();
  });
  uploaded_ = job_.get_future();
  has_job_.notify_one();
}

const std::uint8_t* Uploader::finish() {
  uploaded_.get();
  return slots_[slot_].data();
}

void Uploader::abandon() const noexcept {
  if (uploaded_.valid()) uploaded_.wait();
}

std::uint8_t* Uploader::next_slot(Count bytes) {
  // Chunks differ a little in size, and should not each grow the slot.
  constexpr Count size_step = 1024;
  Buffer<std::uint8_t>& slot = slots_[slot_ ^= 1];
  if (slot.size() < bytes + text_padding) {
    slot = {};
    slot = Buffer<std::uint8_t>::zeros(device_, round_up(bytes + text_padding, size_step));
  }
  return slot.data();
}

void Uploader::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_job_.wait(lock, stop, [&] { return job_.valid(); })) std::exchange(job_, {})();
}

}  // namespace headrace::match
