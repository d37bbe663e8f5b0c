// Mends boards: the device sifts each and searches on from what stays. A small board that resists is
// replaced.
#include <algorithm>

#include "headrace/host_array.hpp"
#include "queens/search/last_resort.hpp"
#include "queens/search/searcher.hpp"

namespace headrace::queens {
namespace {

constexpr int attempts_per_repair = 8;

// The boards of one chunk.
class Repair {
 public:
  Repair(Searcher& searcher, Starts boards, Count first_number)
      : searcher_(searcher),
        boards_(boards),
        empty_{boards.size, boards.size},
        first_number_(first_number),
        answers_(boards.columns.size() / boards.size, Answer::not_found) {}

  Batch run() {
    std::vector<Count> left = unanswered();
    const Outcomes first = attempt(left, boards_.columns, 0);
    // The usual case, which copies nothing.
    if (unanswered().empty()) return {boards_.size, answers_, first.columns};

    columns_.assign(first.columns.begin(), first.columns.end());
    for (int retry = 1; !(left = unanswered()).empty() && retry < attempts_per_repair; ++retry) {
      HostArray<Index> again;
      for (const Count board : left) again.insert(again.end(), given(board).begin(), given(board).end());
      const Outcomes outcomes = attempt(left, again, retry);
      for (Count i = 0; i < std::ssize(left); ++i)
        put(left[i], outcomes.columns.subspan(i * boards_.size, boards_.size));
    }
    for (const Count board : left) search_exactly(board);
    return {boards_.size, answers_, columns_};
  }

 private:
  std::span<const Index> given(Count board) const {
    return boards_.columns.subspan(board * boards_.size, boards_.size);
  }

  void put(Count board, std::span<const Index> columns) {
    std::ranges::copy(columns, &columns_[board * boards_.size]);
  }

  std::vector<Count> unanswered() const {
    std::vector<Count> boards;
    for (Count board = 0; board < std::ssize(answers_); ++board) {
      if (answers_[board] == Answer::not_found) boards.push_back(board);
    }
    return boards;
  }

  Outcomes attempt(std::span<const Count> boards, std::span<const Index> columns, int retry) {
    std::vector<std::uint64_t> keys(boards.size());
    std::ranges::transform(boards, keys.begin(),
                           [&](Count board) { return searcher_.key_of(first_number_ + board, retry); });
    const Outcomes outcomes = searcher_.search({{&empty_, 1}, keys, columns});
    for (Count i = 0; i < std::ssize(boards); ++i) {
      if (outcomes.is_solved(i)) answers_[boards[i]] = Answer::solved;
    }
    return outcomes;
  }

  void search_exactly(Count board) {
    put(board, given(board));
    if (!has_last_resort(empty_)) return;
    const auto take = [&](std::span<const Index> columns) {
      put(board, columns);
      return ExactSearch::Next::stop;
    };
    answers_[board] = search_as_last_resort(empty_, searcher_.key_of(first_number_ + board), take, [&] {
      searcher_.report_progress();
      return true;
    });
  }

  Searcher& searcher_;
  Starts boards_;
  Givens empty_;
  Count first_number_;
  std::vector<Answer> answers_;
  HostArray<Index> columns_;
};

}  // namespace

SolveSummary repair(const ReadStarts& read, const Receive& receive, const SolveOptions& options) {
  Searcher searcher(options);
  Count number = 0;
  for (Starts boards; !(boards = searcher.read(read, Beginning::clashing)).columns.empty();) {
    const Index size = boards.size;
    for (std::span<const Index> rest = boards.columns; !rest.empty();) {
      const Count length = searcher.chunk_length(std::ssize(rest) / size, {size, size}, Beginning::clashing);
      searcher.deliver(receive, Repair(searcher, {size, rest.first(length * size)}, number).run());
      number += length;
      rest = rest.subspan(length * size);
    }
  }
  return searcher.finish_starts();
}

}  // namespace headrace::queens
