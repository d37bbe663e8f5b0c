// Local search on chunks of boards, on the device that the options name.
#pragma once

#include <array>
#include <functional>

#include "base/stopwatch.hpp"
#include "queens/givens.hpp"
#include "queens/kernels/board.hpp"
#include "queens/rigs/rig.hpp"

namespace headrace::queens {

using Fingerprint = std::array<Word, fingerprint_words>;

Fingerprint fingerprint_of(std::span<const Index> board);

// The boards of a chunk have one size, and the same forbidden diagonals.
struct Chunk {
  // One for all boards, or one for each.
  std::span<const Givens> givens;
  // One for each board.
  std::span<const std::uint64_t> keys;
  // The boards to repair, if that is the work. The givens are then those of an empty board.
  std::span<const Index> clashing;
};

// What the boards of a chunk begin with: one puzzle's givens, a start each, or a board each to repair.
enum class Beginning { puzzle, start, clashing };

// Valid until the next search.
struct Outcomes {
  std::span<const Index> columns;
  std::span<const Word> reports;

  bool is_solved(Count board) const { return reports[board * report_words + report_unfinished] == 0; }
  Fingerprint fingerprint(Count board) const;
};

class Searcher {
 public:
  // The options must outlive it.
  explicit Searcher(const SolveOptions& options);

  // "auto" moves to a GPU once the work announced repays its start, if a board fits there. No board depends
  // on the device.
  void announce(Count boards, Index size, Beginning beginning = Beginning::puzzle);

  // How many of `boards` to search at a time. Throws InputError where the memory is too little for one.
  Count chunk_length(Count boards, const Givens& givens, Beginning beginning);
  Outcomes search(const Chunk& chunk);

  int threads() const { return rig_->threads(); }
  std::uint64_t key_of(Count board, int retry = 0) const;

  // These call the user's code, off the clock.
  void deliver(const Receive& receive, const Batch& batch);
  // It also checks the shape of the starts, and announces them.
  Starts read(const ReadStarts& read_starts, Beginning beginning);
  void report_progress(double further_boards = 0);

  SolveSummary finish(Answer answer);
  // With the worst of the answers that were delivered.
  SolveSummary finish_starts();

 private:
  void open(const std::string& device);
  Launch launch_for(Index size, Word slots, Count boards, bool sifts);
  Word write_input(const Chunk& chunk);
  void sift_in_phases(Launch launch);
  void run_phases(Launch launch);
  void off_the_clock(const std::function<void()>& work, double* seconds = nullptr);

  const SolveOptions& options_;
  std::unique_ptr<Rig> rig_;
  bool may_move_to_gpu_;
  double announced_queens_ = 0;
  std::vector<Attempt> attempts_;
  SolveSummary summary_;
  Stopwatch stopwatch_;
};

}  // namespace headrace::queens
