#include "io/board_text.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/memory_limit.hpp"
#include "headrace/queens.hpp"
#include "io/format_error.hpp"
#include "io/numbers.hpp"

namespace headrace::io {
namespace {

constexpr std::size_t longest_word = 1000;
constexpr std::size_t most_titles = 10;

constexpr auto is_mark = [] {
  std::array<bool, 256> table{};
  for (const unsigned char mark : std::string_view(" \t\r\n,;|[]()\"#")) table[mark] = true;
  return table;
}();

// Passing over it would move every later queen up a row.
[[noreturn]] void refuse_empty_cell() { refuse("a cell is empty; write -1 for an open row"); }

[[noreturn]] void refuse_words(std::string_view words, std::int64_t line) {
  throw FormatError(
      excerpt(words) + " is no board, which is each row's column from 0, or -1 for an open row of a start",
      line);
}

bool has_letters(std::string_view text, int in_a_row) {
  const auto is_letter = [](char mark, bool) { return (mark >= 'a' && mark <= 'z') || mark < 0; };
  return std::search_n(text.begin(), text.end(), in_a_row, true, is_letter) != text.end();
}

}  // namespace

BoardText::Found BoardText::parse(std::string_view& text, HostArray<std::int32_t>& columns) try {
  for (;;) {
    if (!comment_.empty()) {
      const std::string_view more = text.substr(0, text.find_first_of("\r\n"));
      comment_ += more.substr(0, longest_word - comment_.size());
      text.remove_prefix(more.size());
    }
    const std::size_t length =
        std::ranges::find_if(text, [](unsigned char mark) { return is_mark[mark]; }) - text.begin();
    if (length > longest_word) refuse("{} is no column", excerpt(text.substr(0, length)));
    if (length == text.size()) return Found::nothing_yet;
    if (length > 0) {
      take_word(text.substr(0, length), columns);
      last_mark_ = 0;
    }
    const char mark = text[length];
    text.remove_prefix(length + 1);
    const Found found = mark == ' ' ? Found::nothing_yet : take_mark(mark);
    last_mark_ = mark;
    if (found != Found::nothing_yet) return found;
  }
} catch (FormatError& error) {
  if (error.line == 0) error.line = line_;
  throw;
}

void BoardText::finish() const {
  if (size_ > 0) throw FormatError("the bracket is not closed", first_line_);
}

void BoardText::take_word(std::string_view word, HostArray<std::int32_t>& columns) {
  std::int32_t column = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), column);
  if (error != std::errc{} || end != word.end() || words_.count > 0) {
    const bool is_number = parse_real(word).has_value();
    if (size_ == 0 && word.find('\0') == std::string_view::npos && (words_.count > 0 || !is_number)) {
      if (words_.text.size() < longest_word) words_.text.append(words_.count == 0 ? "" : " ").append(word);
      ++words_.count;
      words_.has_number |= is_number;
      words_.has_bracket |= is_in_brackets_;
      return;
    }
    const std::optional<std::int64_t> whole = parse_integer(word);
    if (!whole || !std::in_range<std::int32_t>(*whole)) refuse("{} is no column", excerpt(word));
    column = static_cast<std::int32_t>(*whole);
  }

  if (size_ == 0) {
    first_line_ = line_;
    indent_ = separators_ > 0 ? separator_ : '\0';
  } else if (separators_ > 1 || (separators_ == 1 && separator_ == indent_)) {
    refuse_empty_cell();
  }
  separators_ = 0;
  if (++size_ > queens::largest_size) refuse("a board has at most {} rows", queens::largest_size);
  if (columns.size() == columns.capacity())
    require_host_memory(3.0 * sizeof column * static_cast<double>(columns.size()), "the board");
  columns.push_back(column);
}

BoardText::Found BoardText::take_mark(char mark) {
  switch (mark) {
    case '\n':
    case '\r':
      return mark == '\n' && last_mark_ == '\r' ? Found::nothing_yet : end_line();
    case '#':
      comment_ += mark;
      break;
    case '"':
      if (last_mark_ == '"' && words_.count == 0) refuse_empty_cell();
      break;
    case '[':
    case '(':
      if (size_ > 0) refuse("a bracket opens inside a board");
      // A title may have round ones.
      is_in_brackets_ = mark == '[' || words_.count == 0;
      separators_ = 0;
      break;
    case ']':
    case ')':
      is_in_brackets_ = false;
      return size_ > 0 ? end_board() : Found::nothing_yet;
    default:
      separators_ = mark == std::exchange(separator_, mark) ? separators_ + 1 : 1;
  }
  return Found::nothing_yet;
}

BoardText::Found BoardText::end_line() {
  if (starts_with_missing_value(comment_)) refuse_words(comment_, line_);
  comment_.clear();
  // As NumPy wraps what it prints.
  const bool goes_on = is_in_brackets_ && size_ > 0;
  const Found found = words_.count > 0        ? take_words()
                      : size_ > 0 && !goes_on ? end_board()
                                              : Found::nothing_yet;
  separators_ = 0;
  ++line_;
  return found;
}

BoardText::Found BoardText::end_board() {
  const bool lacks_first = size_ == 1 && (indent_ == ',' || indent_ == ';');
  if (lacks_first || (kind_ == BoardKind::starts && separators_ > 1)) refuse_empty_cell();
  for (const Words& title : std::exchange(titles_, {})) {
    // A board with a label before it.
    const bool is_labelled =
        title.count == size_ + 1 && size_ > 1 &&
        !has_letters(lower_case(title.text.substr(std::min(title.text.find(' '), title.text.size()))), 1);
    if (title.has_number && (title.count == size_ || is_labelled)) refuse_words(title.text, title.line);
  }
  may_have_title_ = false;
  last_size_ = std::exchange(size_, 0);
  separators_ = 0;
  return Found::board;
}

BoardText::Found BoardText::take_words() {
  Words words = std::exchange(words_, {});
  words.line = line_;
  const bool may_be_title = may_have_title_ && titles_.size() < most_titles;
  const std::string lower = lower_case(words.text);
  if (lower == "none" || lower == "not found") {
    if (kind_ == BoardKind::starts) refuse_words(words.text, line_);
    may_have_title_ = false;
    return Found::no_board;
  }
  // Taking a faulty start for a title would put every later answer on the wrong line.
  const bool repeats = (lower + ' ').find(' ' + lower.substr(0, lower.find(' ')) + ' ') != std::string::npos;
  if (!may_be_title || words.has_bracket || !has_letters(lower, words.has_number || repeats ? 3 : 1))
    refuse_words(words.text, line_);
  words.has_number |= repeats;
  titles_.push_back(std::move(words));
  return Found::nothing_yet;
}

}  // namespace headrace::io
