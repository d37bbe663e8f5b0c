#pragma once

#include <vector>

#include "runtime/portable.hpp"

namespace headrace::queens {

// std::shuffle differs between libraries, and checkpoints rest on this order.
template <class Item>
void shuffle(std::vector<Item>& items, std::uint64_t seed) {
  for (std::size_t i = 1; i < items.size(); ++i) std::swap(items[i], items[scramble(seed + i) % (i + 1)]);
}

}  // namespace headrace::queens
