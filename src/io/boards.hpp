// Boards of queens in files: each row's column, as a line of text or as a row of a .npy array.
#pragma once

#include <optional>

#include "headrace/queens.hpp"
#include "io/npy.hpp"
#include "io/output.hpp"
#include "io/streamed_input.hpp"

namespace headrace::io {

// In a .npy array, these fill the row of a start that has no board.
inline constexpr std::int32_t npy_none = -2;
inline constexpr std::int32_t npy_not_found = -3;

// Reads a file once, in order. It throws InputError with the file, the line and the cause.
class BoardReader {
 public:
  // What to do at a `none` or a `not found`.
  enum class Answers { refuse, skip };

  // A run ends with the board that takes it to `run_values`.
  BoardReader(const std::string& path, std::int64_t run_values, Answers answers);

  // The next boards that have one size, valid until the next call, or none at the end. It waits for a pipe
  // only while it has no board, and holds an error back until the boards before it have been taken.
  queens::Starts next_run();

  // Of a board of the last run, such as "boards.txt, line 7".
  std::string place_of(std::int64_t board) const;
  std::int64_t skipped_answers() const { return skipped_answers_; }
  double fraction_read() const { return input_.fraction_read(); }

 private:
  void start();
  void read_array_run();
  void read_text_run();
  bool refill();
  void take_word(std::string_view word);
  bool end_line();
  void take_answer();
  std::int64_t run_end() const { return size_ * std::ssize(lines_); }

  std::string name_;
  StreamedInput input_;
  std::int64_t run_values_;
  Answers answers_;
  bool has_started_ = false;
  std::exception_ptr failure_;
  std::int64_t skipped_answers_ = 0;

  // The run, and then the line that is being read.
  HostArray<std::int32_t> values_;
  std::int64_t size_ = 0;
  std::vector<std::int64_t> lines_;
  // From 1, or of an array its next row, from 0.
  std::int64_t line_ = 1;

  std::optional<NpyIntegers> array_;

  std::string text_;
  std::size_t parsed_ = 0;
  bool has_ended_ = false;
  bool follows_cr_ = false;
  // Of this line: its start, where that is no number, and whether the rest is a comment.
  std::string words_;
  bool is_in_comment_ = false;
  // Commas and semicolons since its last word.
  int separators_ = 0;
  bool may_have_title_ = true;
};

using ProduceBoards = std::function<void(const queens::Receive& write)>;

// A board a line, or `none` or `not found`.
void write_board_text(const queens::Batch& batch, int threads, const Write& write);

// Writes .npy by that name, and otherwise text, which may be compressed. The file appears whole or not at
// all.
void write_boards(const std::string& path, int threads, const ProduceBoards& produce);

}  // namespace headrace::io
