// All that ^, $ and \b can ask about a place between two bytes is what kind of thing lies on each side. There
// are four kinds, so an assertion is a set of 16 cases, and assertions combine by AND and OR.
#pragma once

#include <cstdint>

#include "runtime/portable.hpp"

namespace headrace::match {

enum class Side : std::uint8_t { edge, newline, word, other };

// A bit for each pair of sides.
using Surroundings = std::uint16_t;
inline constexpr Surroundings anywhere = 0xFFFF;

HEADRACE_HD constexpr Side side_of(unsigned byte) {
  const bool is_word = (byte | 0x20) - 'a' < 26 || byte - '0' < 10 || byte == '_';
  return is_word ? Side::word : byte == '\n' ? Side::newline : Side::other;
}

HEADRACE_HD constexpr Surroundings between(Side before, Side after) {
  return static_cast<Surroundings>(1U << (4 * static_cast<int>(before) + static_cast<int>(after)));
}

// The cases in which holds(before, after).
template <class Predicate>
constexpr Surroundings wherever(Predicate holds) {
  Surroundings cases = 0;
  for (int pair = 0; pair < 16; ++pair) {
    if (holds(static_cast<Side>(pair / 4), static_cast<Side>(pair % 4))) cases |= 1U << pair;
  }
  return cases;
}

}  // namespace headrace::match
