// What the readers of one file tell each other, on top of their exchange.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "io/format_error.hpp"
#include "io/shared_read.hpp"

namespace headrace::io {

// Where the share of reader `rank` starts, when `count` items are cut evenly.
inline std::int64_t share_begin(std::int64_t count, int rank, const Readers& readers) {
  return count * rank / readers.count;
}

// Every reader's items, in the order of the ranks.
template <class Item>
std::vector<Item> gather(const Readers& readers, const std::vector<Item>& own) {
  if (readers.count == 1) return own;
  const auto* bytes = reinterpret_cast<const char*>(own.data());
  const HostArray<char> sent(bytes, bytes + own.size() * sizeof(Item));
  std::vector<Item> all;
  for (const HostArray<char>& parcel : readers.exchange(std::vector(readers.count, sent))) {
    const auto* items = reinterpret_cast<const Item*>(parcel.data());
    all.insert(all.end(), items, items + parcel.size() / sizeof(Item));
  }
  return all;
}

// The sums over all readers, place by place.
inline std::vector<std::int64_t> add_up(const Readers& readers, const std::vector<std::int64_t>& own) {
  const std::vector<std::int64_t> all = gather(readers, own);
  std::vector<std::int64_t> sums(own.size(), 0);
  for (std::size_t i = 0; i < all.size(); ++i) sums[i % sums.size()] += all[i];
  return sums;
}

// Each host may have its own copy of a file, and one may be stale.
inline void expect_same_file(const Readers& readers, const std::vector<std::int64_t>& traits) {
  const std::vector<std::int64_t> all = gather(readers, traits);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i] == all[i % traits.size()]) continue;
    refuse("ranks 0 and {} see different files under this name", i / traits.size());
  }
}

}  // namespace headrace::io
