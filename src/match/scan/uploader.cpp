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
    second_stream_.emplace(
        ContextOptions{.device = device_.properties().id, .threads = larger(device_.threads() / 2, 1)});
  Device& second = *device_of(*second_stream_);
  std::uint8_t* slot = next_slot(std::ssize(text));
  // The second stream knows nothing of the work that made the text, or that allocated or last read the slot.
  device_.synchronize();
  copier_.start([&second, slot, text] {
    const DeviceScope scope(second);
    second.copy(slot, text.data(), text.size());
    second.synchronize();
  });
}

const std::uint8_t* Uploader::finish() {
  copier_.finish();
  return slots_[slot_].data();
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

}  // namespace headrace::match
