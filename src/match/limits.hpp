// The limits that docs/match.md states.
#pragma once

#include "runtime/portable.hpp"

namespace headrace::match {

inline constexpr Count most_rules = 1 << 24;
inline constexpr Count longest_pattern = 1 << 20;
// The first is RE2's, and the second PCRE's.
inline constexpr int deepest_nesting = 1000;
inline constexpr int most_copies = 65535;
// Of one pattern: ranges in its classes, and the states and moves of its NFA.
inline constexpr Count most_ranges = 1 << 22;
inline constexpr Count most_positions = 1 << 20;
inline constexpr Count most_moves = 1 << 22;

inline constexpr Count default_compile_memory = Count{4} << 30;
inline constexpr Count default_buffer_memory = Count{1} << 30;

}  // namespace headrace::match
