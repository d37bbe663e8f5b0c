// Turns text into boards, a piece at a time, so that no line has to be held whole.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/host_array.hpp"

namespace headrace::io {

// Starts are read more strictly, since one that is misread is still answered.
enum class BoardKind { starts, answers };

class BoardText {
 public:
  enum class Found { nothing_yet, board, no_board };

  explicit BoardText(BoardKind kind) : kind_(kind) {}

  // Takes text off the front, and appends its columns, until a board or a `none` or `not found` has ended. It
  // leaves a word that may go on. Throws FormatError, with the line.
  Found parse(std::string_view& text, HostArray<std::int32_t>& columns);
  // After the last line's end.
  void finish() const;

  // Of the last board.
  std::int64_t size() const { return last_size_; }
  std::int64_t first_line() const { return first_line_; }

 private:
  void take_word(std::string_view word, HostArray<std::int32_t>& columns);
  Found take_mark(char mark);
  Found end_line();
  Found end_board();
  Found take_words();

  BoardKind kind_;
  std::int64_t line_ = 1;
  char last_mark_ = '\n';
  // Its start, while in one.
  std::string comment_;
  bool is_in_brackets_ = false;

  std::int64_t size_ = 0;
  std::int64_t last_size_ = 0;
  std::int64_t first_line_ = 0;
  // Since the last column: the last mark that parts cells, and how often it has come.
  char separator_ = 0;
  int separators_ = 0;
  // What the board's first column followed.
  char indent_ = 0;

  // A line that starts with no number.
  struct Words {
    std::string text;
    std::int64_t count = 0;
    std::int64_t line = 0;
    bool has_number = false;
    bool has_bracket = false;
  };
  Words words_;
  std::vector<Words> titles_;
  bool may_have_title_ = true;
};

}  // namespace headrace::io
