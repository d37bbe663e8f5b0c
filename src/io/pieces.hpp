// What threads have parsed, kept until its total size and order are known.
//
// Memory is taken as the data arrives, never on a header's word. It comes in slabs large enough for huge
// pages, one open slab a thread, because faulting small pages in would cost as much as the parsing.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "base/memory_limit.hpp"
#include "base/tasks.hpp"
#include "headrace/host_array.hpp"

namespace headrace::io {

template <class Item>
class Pieces {
 public:
  explicit Pieces(int threads) : workers_(threads) {}

  // Room for the piece with this sequence number. Different workers may call it at once.
  std::span<Item> add(std::int64_t sequence, int worker, std::size_t count) {
    if (count == 0) return {};
    Worker& own = workers_[worker];
    total_bytes_ += count * sizeof(Item);
    if (own.room.size() < count) {
      // A thread's first piece may be its only one.
      const std::size_t slab_size = own.slabs.empty() ? count : std::max(count, slab_bytes / sizeof(Item));
      // The finished arrays will stand beside the pieces, and be nearly as large.
      require_host_memory(1.75 * total_bytes_, "the part of the file read so far");
      own.room = own.slabs.emplace_back(slab_size);
    }
    const std::span<Item> items = own.room.first(count);
    own.room = own.room.subspan(count);
    own.pieces.push_back({sequence, items});
    return items;
  }

  void add_copy(std::int64_t sequence, int worker, std::span<const Item> items) {
    std::ranges::copy(items, add(sequence, worker, items.size()).begin());
  }

  struct Piece {
    std::int64_t sequence;
    std::span<const Item> items;
  };

  std::vector<Piece> in_order() const {
    std::vector<Piece> all;
    for (const Worker& worker : workers_) all.insert(all.end(), worker.pieces.begin(), worker.pieces.end());
    std::ranges::sort(all, {}, &Piece::sequence);
    return all;
  }

  HostArray<Item> concatenate() const {
    const std::vector<Piece> pieces = in_order();
    std::vector<std::int64_t> offsets = {0};
    for (const Piece& piece : pieces) offsets.push_back(offsets.back() + std::ssize(piece.items));
    HostArray<Item> all(offsets.back());
    // Runs of pieces, so that threads seldom fault in the same huge page at once.
    run_blocks({.size = std::ssize(pieces), .length = 32}, threads(),
               [&](std::int64_t begin, std::int64_t end) {
                 for (auto i = begin; i < end; ++i)
                   std::ranges::copy(pieces[i].items, all.begin() + offsets[i]);
               });
    return all;
  }

  // Returning gigabytes to the system takes long enough to share out.
  void release() {
    const int team = total_bytes_ > slab_bytes ? threads() : 1;
    run_tasks(threads(), team, [&](std::int64_t owner, int /*worker*/) { workers_[owner] = {}; });
  }

 private:
  static constexpr std::size_t slab_bytes = 16 << 20;

  struct Worker {
    std::vector<HostArray<Item>> slabs;
    std::span<Item> room;
    std::vector<Piece> pieces;
  };

  int threads() const { return static_cast<int>(workers_.size()); }

  std::vector<Worker> workers_;
  std::atomic<std::size_t> total_bytes_ = 0;
};

}  // namespace headrace::io
