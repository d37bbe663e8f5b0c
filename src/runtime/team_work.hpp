// How many threads of a GPU share each item of a loop.
#pragma once

#include "runtime/device.hpp"

namespace headrace {

struct TeamWork {
  // For steps_per_member, where sharing an item only pays on an idle card.
  static constexpr int any_steps = 1 << 20;

  Count items;
  // The steps of all items together.
  Count steps;
  // A team is as large as leaves each member this many steps, or larger where the card would stand idle.
  int steps_per_member = 8;
  // Of one item, where that is known. The loop lasts at least as long as one member's share of it.
  Count most_steps = 0;

  int size_bits(const Device& device) const {
    const Count resident = device.properties().resident_threads();
    const auto is_too_small = [&](Count threads) {
      return 2 * threads * (2 * threads <= resident ? 1 : steps_per_member) <= steps;
    };
    int bits = 0;
    const auto is_held_up = [&] {
      return (most_steps >> bits) > 64 + 16 * (steps + (items << bits)) / resident;
    };
    while (device.is_gpu() && bits < 5 && (is_too_small(items << bits) || is_held_up())) ++bits;
    return bits;
  }
};

}  // namespace headrace
