// Boards of queens in files: each row's column, as a line of text or as a row of a .npy array.
#pragma once

#include <optional>

#include "headrace/queens.hpp"
#include "io/board_text.hpp"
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
  // A run ends with the board that takes it to `run_values`.
  BoardReader(const std::string& path, std::int64_t run_values, BoardKind kind);

  // The next boards that have one size, valid until the next call, or none at the end. It waits for a pipe
  // only while it has no board, and holds an error back until the boards before it have been taken.
  queens::Starts next_run();

  // Of a board of the last run: such as "boards.txt, line 7", and its number, which counts the skipped too.
  std::string place_of(std::int64_t board) const;
  std::int64_t number_of(std::int64_t board) const { return places_.at(board).number; }
  // The `none` and `not found`.
  std::int64_t skipped_answers() const { return skipped_answers_; }
  double fraction_read() const { return input_.fraction_read(); }

 private:
  struct Place {
    std::int64_t number;
    std::int64_t line;
  };

  void start();
  void read_array_run();
  void read_text_run();
  bool refill();
  std::int64_t run_end() const { return size_ * std::ssize(places_); }

  std::string name_;
  StreamedInput input_;
  std::int64_t run_values_;
  BoardKind kind_;
  bool has_started_ = false;
  std::exception_ptr failure_;
  std::int64_t next_number_ = 0;
  std::int64_t skipped_answers_ = 0;

  // The run, and then the board that is being read.
  HostArray<std::int32_t> values_;
  std::int64_t size_ = 0;
  std::vector<Place> places_;

  std::optional<NpyIntegers> array_;

  BoardText parser_;
  std::string text_;
  std::string_view unparsed_;
  bool has_ended_ = false;
  // One of another size than the run's waits for the next.
  bool has_waiting_board_ = false;
};

using ProduceBoards = std::function<void(const queens::Receive& write)>;

// A board a line, or `none` or `not found`.
void write_board_text(const queens::Batch& batch, int threads, const Write& write, char separator = ' ');

// Writes .npy by that name, and otherwise text, which may be compressed. The file appears whole or not at
// all.
void write_boards(const std::string& path, int threads, const ProduceBoards& produce);

}  // namespace headrace::io
