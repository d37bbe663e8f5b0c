// Copies between ordinary host memory and a GPU at close to the speed of the bus.
//
// DMA needs pinned memory, and pinning an array takes longer than copying it. A driver's own staging uses one
// thread, whose memcpy is several times slower than the bus. Here several threads, the lanes, each own two
// slots of one small pinned block, and fill or empty one slot while DMA works on the other.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <optional>

namespace headrace::staging {

// One thread copies about 7 GB/s. This many come within 10% of what twice as many reach on PCIe 5.
inline constexpr int most_lanes = 8;
// Large enough for DMA to run near full speed, small enough that pinning the ring takes a few milliseconds.
inline constexpr std::size_t slot_bytes = 1 << 20;
// Smaller copies have too few pieces to share out, and the driver's own staging serves them.
inline constexpr std::size_t smallest_copy = 2 * slot_bytes;

struct Piece {
  std::size_t offset;
  std::size_t bytes;
};

// Hands each piece of a copy to the first lane that asks.
class Pieces {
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

// What one lane does with its two slots. start(slot, piece) queues the DMA, and slot.wait() waits for it.

template <class Slot, class Start>
void upload(Pieces& pieces, Slot* slots, const char* from, const Start& start) {
  for (int turn = 0; const auto piece = pieces.take(); turn ^= 1) {
    slots[turn].wait();
    std::memcpy(slots[turn].memory, from + piece->offset, piece->bytes);
    start(slots[turn], *piece);
  }
}

template <class Slot, class Start>
void download(Pieces& pieces, Slot* slots, char* to, const Start& start) {
  const auto request = [&](Slot& slot) {
    const auto piece = pieces.take();
    if (piece) start(slot, *piece);
    return piece;
  };
  auto piece = request(slots[0]);
  for (int turn = 0; piece; turn ^= 1) {
    const auto next = request(slots[turn ^ 1]);
    slots[turn].wait();
    std::memcpy(to + piece->offset, slots[turn].memory, piece->bytes);
    piece = next;
  }
}

}  // namespace headrace::staging
