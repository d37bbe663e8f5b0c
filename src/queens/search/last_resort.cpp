#include "queens/search/last_resort.hpp"

namespace headrace::queens {
namespace {

// In the search's steps. The limit is about half a second, for each board.
constexpr Count first_patience = 1 << 17;
constexpr Count limit = 1 << 26;

}  // namespace

Answer search_as_last_resort(const Givens& givens, std::uint64_t seed,
                             const std::function<ExactSearch::Next(std::span<const Index> board)>& take,
                             const std::function<bool()>& goes_on) {
  using Next = ExactSearch::Next;
  const bool has_limit = givens.open_rows > most_rows_of_complete_search;
  Count spent = 0;
  for (Count patience = first_patience;; patience += patience / 2) {
    ExactSearch search(givens, seed++);
    bool has_found = false;
    std::optional<Answer> answer;
    const auto found = [&] {
      has_found = true;
      if (take(search.board()) == Next::stop) answer = Answer::solved;
      return answer ? Next::stop : Next::go_on;
    };
    const auto look_up = [&](Count steps) {
      if (!goes_on() || (has_limit && steps + (has_found ? 0 : spent) > limit)) answer = Answer::not_found;
      return answer || (!has_found && steps >= patience) ? Next::stop : Next::go_on;
    };
    if (search.run({}, {found, look_up}) == Next::go_on)
      return is_small_or_nearly_full(givens) ? Answer::none : Answer::not_found;
    if (answer) return *answer;
    spent += patience;
  }
}

}  // namespace headrace::queens
