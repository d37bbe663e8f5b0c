// A small hash set that the threads of a loop fill together. Which slot a key gets depends on timing, but
// which keys it holds, and whether they all fit, does not.
#pragma once

#include "runtime/portable.hpp"

namespace headrace {

// Starts as zero bytes. Keys are never zero.
template <int Slots>
struct KeySet {
  unsigned keys[Slots];
  unsigned overflowed;

  struct Place {
    int slot;
    bool is_new;
  };

  HEADRACE_HD bool has_overflowed() { return atomic_read(overflowed) != 0; }

  // The slot is -1 where the set is full.
  HEADRACE_HD Place insert(unsigned key) {
    for (int probe = 0; probe < Slots; ++probe) {
      const int slot = slot_at(key, probe);
      unsigned held = atomic_read(keys[slot]);
      if (held == 0) held = atomic_replace(keys[slot], 0, key);
      if (held == 0 || held == key) return {slot, held == 0};
    }
    atomic_write(overflowed, 1U);
    return {-1, false};
  }

  // For a key that an earlier loop inserted.
  HEADRACE_HD int find(unsigned key) const {
    int probe = 0;
    while (keys[slot_at(key, probe)] != key) ++probe;
    return slot_at(key, probe);
  }

 private:
  HEADRACE_HD static int slot_at(unsigned key, int probe) {
    return static_cast<int>(((key * 0x9e3779b1U >> 16) + probe) % Slots);
  }
};

}  // namespace headrace
