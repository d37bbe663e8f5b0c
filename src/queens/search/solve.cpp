// Different boards of one puzzle. Attempts are numbered, and taken in that order however they are chunked.
// Where they stop bringing new boards, the exact search lists the rest.
#include <array>
#include <unordered_set>

#include <fmt/format.h>

#include "queens/search/last_resort.hpp"
#include "queens/search/searcher.hpp"

namespace headrace::queens {
namespace {

// Attempts in a row that may fail, or repeat a board.
constexpr Count misses_before_exact_search = 32;
constexpr Count misses_before_first_board = 8;
constexpr Count misses_between_boards = 256;

struct FirstWords {
  std::size_t operator()(const Fingerprint& words) const noexcept {
    return std::size_t{words[0]} << 32 | words[1];
  }
};

class DifferentBoards {
 public:
  DifferentBoards(const Givens& givens, const Receive& receive, const SolveOptions& options)
      : givens_(givens), receive_(receive), wanted_(options.boards), searcher_(options) {}

  SolveSummary run() {
    searcher_.announce(wanted_, givens_.size);
    search_locally();
    const Answer answer = missing() == 0             ? Answer::solved
                          : has_last_resort(givens_) ? search_exactly()
                                                     : Answer::not_found;
    return searcher_.finish(answer);
  }

 private:
  Count missing() const { return wanted_ - std::ssize(seen_); }

  bool goes_on(Count misses) const {
    return missing() > 0 && misses < (has_last_resort(givens_) ? misses_before_exact_search
                                      : seen_.empty()          ? misses_before_first_board
                                                               : misses_between_boards);
  }

  void deliver(std::span<const Index> columns) {
    answers_.resize(columns.size() / givens_.size, Answer::solved);
    searcher_.deliver(receive_, {givens_.size, answers_, columns});
  }

  void search_locally() {
    std::vector<std::uint64_t> keys;
    for (Count attempts = 0, misses = 0; goes_on(misses);) {
      // The more have missed, the more are tried at once.
      keys.resize(searcher_.chunk_length(std::max(missing(), attempts - std::ssize(seen_)), givens_,
                                         Beginning::puzzle));
      for (std::uint64_t& key : keys) key = searcher_.key_of(attempts++);
      const Outcomes outcomes = searcher_.search({{&givens_, 1}, keys});

      Count first = 0;
      Count board = 0;
      const auto deliver_run = [&] {
        deliver(outcomes.columns.subspan(first * givens_.size, (board - first) * givens_.size));
        first = board + 1;
      };
      for (; board < std::ssize(keys) && goes_on(misses); ++board) {
        const bool is_new = outcomes.is_solved(board) && seen_.insert(outcomes.fingerprint(board)).second;
        misses = is_new ? 0 : misses + 1;
        if (!is_new) deliver_run();
      }
      deliver_run();
      searcher_.report_progress();
    }
  }

  Answer search_exactly() {
    const auto take = [&](std::span<const Index> board) {
      if (seen_.insert(fingerprint_of(board)).second) deliver(board);
      return missing() > 0 ? ExactSearch::Next::go_on : ExactSearch::Next::stop;
    };
    return search_as_last_resort(givens_, searcher_.key_of(0), take, [&] {
      searcher_.report_progress();
      return true;
    });
  }

  Givens givens_;
  const Receive& receive_;
  Count wanted_;
  Searcher searcher_;
  std::unordered_set<Fingerprint, FirstWords> seen_;
  std::vector<Answer> answers_;
};

}  // namespace

std::string_view to_string(Answer answer) {
  return std::array{"solved", "none", "not_found"}.at(static_cast<int>(answer));
}

SolveSummary solve(const Puzzle& puzzle, const Receive& receive, const SolveOptions& options) {
  if (options.boards < 1) throw InputError(fmt::format("ask for 1 board or more; got {}", options.boards));
  const CheckedPuzzle checked(puzzle);
  return DifferentBoards(checked.givens(), receive, options).run();
}

Solutions solve(const Puzzle& puzzle, const SolveOptions& options) {
  Solutions solutions;
  std::vector<Index>& columns = solutions.columns;
  solutions.summary = solve(
      puzzle,
      [&](const Batch& batch) { columns.insert(columns.end(), batch.columns.begin(), batch.columns.end()); },
      options);
  return solutions;
}

}  // namespace headrace::queens
