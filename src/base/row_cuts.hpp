// Where a matrix's rows are cut into consecutive runs, one for each part of a solve.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace headrace {

// Cuts fall on multiples of this, so that they split no mesh node. `block` is a node's size, or 0 where that
// is not known yet; the step then suits as many sizes as the balance allows.
inline std::int64_t cut_step(std::int64_t rows, int parts, int block) {
  constexpr std::int64_t least_steps_per_part = 16;
  if (block > 0 && rows % block == 0) return block;
  for (const std::int64_t sizes : {60, 12}) {
    const std::int64_t step = std::gcd(rows, sizes);
    if (step * least_steps_per_part * parts <= rows) return step;
  }
  return 6 * parts <= rows ? std::gcd(rows, 6) : 1;
}

// The first row of each part, and then `rows`. Parts get about equal work, which counts one for each entry
// and one for each row. entries_before(row) is asked for multiples of `step`, which divides `rows`.
template <class EntriesBefore>
std::vector<std::int64_t> balanced_cuts(std::int64_t rows, int parts, std::int64_t step,
                                        const EntriesBefore& entries_before) {
  const auto work_before = [&](std::int64_t steps) { return entries_before(steps * step) + steps * step; };
  const auto total = static_cast<double>(work_before(rows / step));
  std::vector<std::int64_t> cuts = {0};
  for (int part = 1; part < parts; ++part) {
    const double wanted = total * part / parts;
    std::int64_t low = cuts.back() / step;
    std::int64_t high = rows / step;
    while (high - low > 1) {
      const std::int64_t middle = std::midpoint(low, high);
      (work_before(middle) < wanted ? low : high) = middle;
    }
    cuts.push_back(step * (wanted - work_before(low) <= work_before(high) - wanted ? low : high));
  }
  cuts.push_back(rows);
  return cuts;
}

}  // namespace headrace
