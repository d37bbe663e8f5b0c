#include "runtime/cuda/staging_ring.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>

#include "base/tasks.hpp"
#include "runtime/cuda/check.hpp"

namespace headrace::gpu {

namespace {

// The lanes run on OpenMP's threads, where the program may have chosen another device.
class BorrowedThread {
 public:
  explicit BorrowedThread(int ordinal) {
    check(cudaGetDevice(&previous_), "select the device");
    check(cudaSetDevice(ordinal), "select the device");
  }
  BorrowedThread(const BorrowedThread&) = delete;
  BorrowedThread& operator=(const BorrowedThread&) = delete;
  // Device 0 also stands for no choice, and selecting it would start a GPU that nobody asked for.
  ~BorrowedThread() {
    if (previous_ != 0) cudaSetDevice(previous_);
  }

 private:
  int previous_ = 0;
};

}  // namespace

// Hands each piece of a copy to the first lane that asks.
class StagingRing::Pieces {
 public:
  Pieces(std::size_t bytes, std::size_t piece_bytes) : bytes_(bytes), piece_bytes_(piece_bytes) {}

  std::optional<Piece> take() {
    const std::size_t offset = next_.fetch_add(piece_bytes_, std::memory_order_relaxed);
    if (offset >= bytes_) return std::nullopt;
    return Piece{offset, std::min(piece_bytes_, bytes_ - offset)};
  }

 private:
  std::size_t bytes_;
  std::size_t piece_bytes_;
  std::atomic<std::size_t> next_ = 0;
};

StagingRing::StagingRing(int ordinal, cudaStream_t stream, int lanes, std::size_t slot_bytes)
    : ordinal_(ordinal),
      stream_(stream),
      lanes_(lanes),
      slot_bytes_(slot_bytes),
      memory_(pin(slot_bytes * 2 * lanes)) {
  for (int slot = 0; slot < 2 * lanes; ++slot) {
    slots_.push_back({memory_.get() + slot * slot_bytes, make_event()});
  }
}

template <class Lane>
void StagingRing::run_lanes(std::size_t bytes, const Lane& lane) {
  Pieces pieces(bytes, slot_bytes_);
  run_tasks(lanes_, lanes_, [&](std::int64_t index, int /*worker*/) {
    const BorrowedThread borrowed(ordinal_);
    lane(pieces, &slots_[2 * index]);
  });
}

void StagingRing::transfer(void* to, const void* from, std::size_t bytes, const Slot& slot) const {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy");
  check(cudaEventRecord(slot.transferred.get(), stream_), "record an event");
}

void StagingRing::upload(char* to, const char* from, std::size_t bytes) {
  run_lanes(bytes, [&](Pieces& pieces, const Slot* slots) {
    for (int turn = 0; const auto piece = pieces.take(); turn ^= 1) {
      const Slot& slot = slots[turn];
      check(cudaEventSynchronize(slot.transferred.get()), "upload");
      std::memcpy(slot.memory, from + piece->offset, piece->bytes);
      transfer(to + piece->offset, slot.memory, piece->bytes, slot);
    }
  });
}

void StagingRing::download(char* to, const char* from, std::size_t bytes) {
  run_lanes(bytes, [&](Pieces& pieces, const Slot* slots) {
    const auto request = [&](const Slot& slot) {
      const auto piece = pieces.take();
      if (piece) transfer(slot.memory, from + piece->offset, piece->bytes, slot);
      return piece;
    };
    auto piece = request(slots[0]);
    for (int turn = 0; piece; turn ^= 1) {
      const auto next = request(slots[turn ^ 1]);
      check(cudaEventSynchronize(slots[turn].transferred.get()), "download");
      std::memcpy(to + piece->offset, slots[turn].memory, piece->bytes);
      piece = next;
    }
  });
}

}  // namespace headrace::gpu
