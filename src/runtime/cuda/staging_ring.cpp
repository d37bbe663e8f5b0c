#include "runtime/cuda/staging_ring.hpp"

#include "base/tasks.hpp"
#include "runtime/cuda/check.hpp"
#include "runtime/staging.hpp"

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

void StagingRing::Slot::wait() const { check(cudaEventSynchronize(transferred.get()), "copy"); }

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
  staging::Pieces pieces(bytes, slot_bytes_);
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
  run_lanes(bytes, [&](staging::Pieces& pieces, const Slot* slots) {
    staging::upload(pieces, slots, from, [&](const Slot& slot, staging::Piece piece) {
      transfer(to + piece.offset, slot.memory, piece.bytes, slot);
    });
  });
}

void StagingRing::download(char* to, const char* from, std::size_t bytes) {
  run_lanes(bytes, [&](staging::Pieces& pieces, const Slot* slots) {
    staging::download(pieces, slots, to, [&](const Slot& slot, staging::Piece piece) {
      transfer(slot.memory, from + piece.offset, piece.bytes, slot);
    });
  });
}

}  // namespace headrace::gpu
