// The colour map: from dark violet through teal to yellow, with lightness rising in even steps, so that it
// keeps its order in grey and to the colour-blind.
#pragma once

#include <array>
#include <cstdint>

namespace headrace::view {

using Colour = std::array<std::uint8_t, 3>;

inline constexpr int colour_count = 256;

// In sRGB, from the lowest value.
std::array<Colour, colour_count> colour_map();

}  // namespace headrace::view
