// The thresholds by which consecutive rows are taken for one mesh node's. A partition and a multigrid must
// agree on them.
#pragma once

#include "runtime/portable.hpp"

namespace headrace {

inline constexpr int largest_detected_block = 6;
inline constexpr Count sampled_nodes = 256;
inline constexpr Index longest_sampled_row = 256;
// Constraints and clamped unknowns make some nodes unlike the rest.
inline constexpr double least_alike_share = 0.7;
// Of a row's l1 norm; a file with seven digits leaves less.
inline constexpr double zero_sum = 1e-6;

}  // namespace headrace
