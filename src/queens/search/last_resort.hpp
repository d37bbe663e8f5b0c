// The exact search, where local search has failed. An unlucky order can hide the first board for hours, so
// until that is found it starts again in new orders, with ever more patience.
#pragma once

#include "queens/exact_search.hpp"

namespace headrace::queens {

inline bool has_last_resort(const Givens& givens) { return givens.open_rows <= most_rows_of_exact_search; }

// `take` gets each board, and `goes_on` is asked every millisecond or so. Returns `solved` if `take` had
// enough. A large board's answer is never `none`.
Answer search_as_last_resort(const Givens& givens, std::uint64_t seed,
                             const std::function<ExactSearch::Next(std::span<const Index> board)>& take,
                             const std::function<bool()>& goes_on);

}  // namespace headrace::queens
