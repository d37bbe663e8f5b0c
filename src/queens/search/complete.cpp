// An answer for each start: one attempt, then the exact search where that suits, and then more attempts.
#include <algorithm>
#include <atomic>
#include <numeric>

#include <fmt/format.h>

#include "base/tasks.hpp"
#include "headrace/host_array.hpp"
#include "queens/search/last_resort.hpp"
#include "queens/search/searcher.hpp"

namespace headrace::queens {
namespace {

constexpr int attempts_per_start = 8;

// The starts of one chunk.
class Completion {
 public:
  Completion(Searcher& searcher, std::span<const Givens> givens, Count first_number)
      : searcher_(searcher),
        givens_(givens),
        first_number_(first_number),
        size_(givens[0].size),
        answers_(givens.size(), Answer::not_found),
        columns_(givens.size() * size_) {}

  Batch run() {
    attempt(0);
    search_exactly();
    for (int retry = 1; retry < attempts_per_start; ++retry) attempt(retry);
    for (Count i = 0; i < std::ssize(givens_); ++i) {
      if (answers_[i] != Answer::solved) std::ranges::copy(givens_[i].start, &columns_[i * size_]);
    }
    return {size_, answers_, columns_};
  }

 private:
  std::vector<Count> unanswered() const {
    std::vector<Count> starts(givens_.size());
    std::iota(starts.begin(), starts.end(), 0);
    std::erase_if(starts, [&](Count i) { return answers_[i] != Answer::not_found; });
    return starts;
  }

  void keep(Count start, std::span<const Index> board) {
    answers_[start] = Answer::solved;
    std::ranges::copy(board, &columns_[start * size_]);
  }

  void attempt(int retry) {
    const std::vector<Count> starts = unanswered();
    if (starts.empty()) return;
    std::vector<Givens> givens;
    std::vector<std::uint64_t> keys;
    for (const Count start : starts) {
      givens.push_back(givens_[start]);
      keys.push_back(searcher_.key_of(first_number_ + start, retry));
    }
    const Outcomes outcomes = searcher_.search({givens, keys});
    run_tasks(std::ssize(starts), searcher_.threads(), [&](Count i, int /*worker*/) {
      if (outcomes.is_solved(i)) keep(starts[i], outcomes.columns.subspan(i * size_, size_));
    });
  }

  void search_exactly() {
    std::vector<Count> starts = unanswered();
    std::erase_if(starts, [&](Count i) { return !has_last_resort(givens_[i]); });
    std::atomic<bool> has_failed = false;
    run_tasks(std::ssize(starts), searcher_.threads(), [&](Count i, int worker) {
      const Count start = starts[i];
      const auto take = [&](std::span<const Index> board) {
        keep(start, board);
        return ExactSearch::Next::stop;
      };
      const auto goes_on = [&] {
        if (worker == 0) searcher_.report_progress();
        return !has_failed;
      };
      try {
        answers_[start] =
            search_as_last_resort(givens_[start], searcher_.key_of(first_number_ + start), take, goes_on);
      } catch (...) {
        has_failed = true;
        throw;
      }
    });
  }

  Searcher& searcher_;
  std::span<const Givens> givens_;
  Count first_number_;
  Index size_;
  std::vector<Answer> answers_;
  HostArray<Index> columns_;
};

// Those before the first that clashes.
std::vector<Givens> sound_starts(Index size, std::span<const Index> columns, int threads) {
  std::vector<Givens> givens(columns.size() / size);
  run_tasks(std::ssize(givens), threads, [&](Count i, int /*worker*/) {
    const std::span<const Index> start = columns.subspan(i * size, size);
    if (!first_clash(start))
      givens[i] = {size, static_cast<Index>(std::ranges::count(start, open_row)), start};
  });
  givens.erase(std::ranges::find(givens, 0, &Givens::size), givens.end());
  return givens;
}

}  // namespace

BadStart::BadStart(std::int64_t index, const std::string& cause)
    : InputError(fmt::format("start {}: {}", index, cause)), index_(index), cause_(cause) {}

SolveSummary complete(const ReadStarts& read, const Receive& receive, const SolveOptions& options) {
  Searcher searcher(options);
  Count number = 0;
  for (Starts starts; !(starts = searcher.read(read, Beginning::start)).columns.empty();) {
    const Index size = starts.size;
    for (std::span<const Index> rest = starts.columns; !rest.empty();) {
      const Count length = searcher.chunk_length(std::ssize(rest) / size, {.size = size}, Beginning::start);
      const std::vector<Givens> givens = sound_starts(size, rest.first(length * size), searcher.threads());
      if (!givens.empty()) searcher.deliver(receive, Completion(searcher, givens, number).run());
      number += std::ssize(givens);
      rest = rest.subspan(givens.size() * size);
      if (std::ssize(givens) == length) continue;
      if (const auto clash = first_clash(rest.first(size))) throw BadStart(number, clash->message);
    }
  }
  return searcher.finish_starts();
}

}  // namespace headrace::queens
