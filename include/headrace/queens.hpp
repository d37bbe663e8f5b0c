// Places n queens on an n × n board so that none attacks another, and counts the ways. A board is each row's
// column, from 0. docs/queens.md has the methods and the limits.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/error.hpp"
#include "headrace/probe.hpp"

namespace headrace::queens {

inline constexpr std::int32_t largest_size = 1'000'000'000;
// In a start, for a row with no queen.
inline constexpr std::int32_t open_row = -1;

struct Square {
  std::int32_t row = 0;
  std::int32_t column = 0;

  auto operator<=>(const Square&) const = default;
};

// What every solution must keep to. Givens that clash, or lie off the board, are an InputError.
struct Puzzle {
  std::int32_t size = 0;
  std::vector<Square> queens;
  // Values of row + column, and of row - column, where no queen may stand.
  std::vector<std::int32_t> forbidden_sums;
  std::vector<std::int32_t> forbidden_differences;
};

// Throws what `solve` and `count` would for its size and its givens.
void require_sound(const Puzzle& puzzle);

enum class Answer {
  solved,
  none,      // proved: there is no board, or no further one
  not_found  // the search reached its limit
};

// "solved", "none" or "not_found".
std::string_view to_string(Answer answer);

// Consecutive boards of one size. They are valid only during the call that receives them.
struct Batch {
  std::int32_t size = 0;
  std::span<const Answer> answers;
  // `size` for each answer. Only those of a solved one mean anything.
  std::span<const std::int32_t> columns;

  std::span<const std::int32_t> board(std::size_t index) const { return columns.subspan(index * size, size); }
};

// An exception from this, or from any other callback, ends the work and passes to the caller.
using Receive = std::function<void(const Batch& batch)>;

// The boards depend on the puzzle and the seed alone.
struct SolveOptions {
  // "auto", "cpu", "cuda[:N]" or "opencl[:N]".
  std::string device = "auto";
  // CPU threads; 0 is all of them.
  int threads = 0;
  // How many different ones `solve` finds.
  std::int64_t boards = 1;
  std::uint64_t seed = 0;
  // The most bytes that boards under search take, on the host and on a GPU each. With 0 it is 256 MiB, or
  // 1.25 GiB for a repair on a GPU, or what one board needs.
  std::int64_t memory = 0;
  // Called now and then with about how many boards are done, always on the caller's thread.
  std::function<void(double boards)> progress;
};

struct SolveSummary {
  // `solved` if every board that was asked for is.
  Answer answer = Answer::solved;
  std::int64_t solved = 0;
  // Of the starts.
  std::int64_t none = 0;
  std::int64_t not_found = 0;

  DeviceInfo device;
  // As Context::notes.
  std::vector<std::string> notes;
  // The most that the boards under search took there.
  std::int64_t memory_bytes = 0;
  // Starting the device, and searching, verifying and downloading. The callbacks count in neither.
  double start_seconds = 0;
  double search_seconds = 0;
};

// Passes on different, verified boards, in order. There are fewer than asked for unless the answer is
// `solved`.
SolveSummary solve(const Puzzle& puzzle, const Receive& receive, const SolveOptions& options = {});

struct Solutions {
  SolveSummary summary;
  // One board after another.
  std::vector<std::int32_t> columns;
};

Solutions solve(const Puzzle& puzzle, const SolveOptions& options = {});

// Partial boards of one size, one after another.
struct Starts {
  std::int32_t size = 0;
  std::span<const std::int32_t> columns;
};

// Returns the next starts, which stay valid until its next call, or no columns at the end.
using ReadStarts = std::function<Starts()>;

// A start whose queens clash, or lie off the board. All before it have been answered.
class BadStart : public InputError {
 public:
  BadStart(std::int64_t index, const std::string& cause);

  // Among all starts, from 0.
  std::int64_t index() const { return index_; }
  const char* cause() const { return cause_.what(); }

 private:
  std::int64_t index_;
  InputError cause_;
};

// Answers each start, in order, before it reads more.
SolveSummary complete(const ReadStarts& read, const Receive& receive, const SolveOptions& options = {});

// As `complete`, but the queens may clash, and any of them may move. Each stays unless one that has stayed
// attacks her, or a row that is left needs her column. So a solution comes back as it is. A row whose column
// is off the board, as `open_row` is, has no queen.
SolveSummary repair(const ReadStarts& read, const Receive& receive, const SolveOptions& options = {});

// It is damaged, from another puzzle, or of a later format.
class BadCheckpoint : public InputError {
 public:
  using InputError::InputError;
};

struct CountProgress {
  // An estimate, which counts the work of earlier runs too.
  double fraction = 0;
  std::optional<double> seconds_left;
};

struct CountOptions {
  // As for `solve`, or a list such as "cuda:0,2". "cuda" and "opencl" are all of their GPUs, as is "auto" for
  // a long count.
  std::string device = "auto";
  int threads = 0;
  // What `save` was last given by a count of the same puzzle, on any devices.
  std::optional<std::string> resume;
  // Gets a checkpoint at the start, every `save_seconds`, and at the end, be that an exception. Both
  // callbacks run on the caller's thread.
  std::function<void(std::string_view checkpoint)> save;
  double save_seconds = 2;
  std::function<void(const CountProgress& progress)> progress;
};

struct CountResult {
  std::uint64_t solutions = 0;
  // Those of them that the checkpoint held.
  std::uint64_t resumed_solutions = 0;
  std::vector<DeviceInfo> devices;
  // As Context::notes.
  std::vector<std::string> notes;
  double start_seconds = 0;
  double search_seconds = 0;
};

CountResult count(const Puzzle& puzzle, const CountOptions& options = {});

// The first row that is wrong, given those above it.
struct Clash {
  std::int32_t row = 0;
  // The one that it attacks. Empty where its column is off the board.
  std::optional<std::int32_t> other_row;
  // Such as "the queens of rows 2 and 5 share a diagonal".
  std::string message;
};

// Empty for a solution. It takes time linear in the board, and 5 bits a row.
std::optional<Clash> check(std::span<const std::int32_t> board);

}  // namespace headrace::queens
