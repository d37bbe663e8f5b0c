// Bytes that no part of an automaton tells apart share a column of its table.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <vector>

namespace headrace::match {

using ByteSet = std::bitset<256>;

struct ByteClasses {
  std::array<std::uint8_t, 256> of{};
  int count = 1;

  // Splits the classes so that kind(byte), which is below `kinds`, is the same within each.
  template <class Kind>
  void split(int kinds, const Kind& kind) {
    std::vector<std::int16_t> renamed(count * kinds, -1);
    count = 0;
    for (int byte = 0; byte < 256; ++byte) {
      std::int16_t& name = renamed[of[byte] * kinds + kind(byte)];
      if (name < 0) name = static_cast<std::int16_t>(count++);
      of[byte] = static_cast<std::uint8_t>(name);
    }
  }

  // A byte of each class.
  std::vector<std::uint8_t> examples() const {
    std::vector<std::uint8_t> bytes(count);
    for (int byte = 0; byte < 256; ++byte) bytes[of[byte]] = static_cast<std::uint8_t>(byte);
    return bytes;
  }
};

}  // namespace headrace::match
