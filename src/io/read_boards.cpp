#include <algorithm>
#include <array>
#include <utility>

#include "base/memory_limit.hpp"
#include "io/boards.hpp"
#include "io/format_error.hpp"
#include "io/numbers.hpp"
#include "io/text_reader.hpp"

namespace headrace::io {
namespace {

constexpr std::size_t block_bytes = 1 << 20;
constexpr std::size_t longest_word = 1000;

constexpr auto word_ends = [] {
  std::array<bool, 256> table{};
  for (const unsigned char mark : std::string_view(" \t\r\n,;|[]()\"#")) table[mark] = true;
  return table;
}();

bool ends_board_word(char mark) { return word_ends[static_cast<unsigned char>(mark)]; }

void require_size(std::int64_t size) {
  if (size > queens::largest_size) refuse("a board has at most {} rows", queens::largest_size);
}

}  // namespace

BoardReader::BoardReader(const std::string& path, std::int64_t run_values, Answers answers)
    : name_(input_name(path)), input_(path), run_values_(run_values), answers_(answers) {}

std::string BoardReader::place_of(std::int64_t board) const {
  return fmt::format("{}, {} {}", name_, array_ ? "board" : "line", lines_.at(board));
}

queens::Starts BoardReader::next_run() {
  values_.erase(values_.begin(), values_.begin() + run_end());
  lines_.clear();
  if (!failure_) {
    try {
      if (!std::exchange(has_started_, true)) start();
      array_ ? read_array_run() : read_text_run();
    } catch (const FormatError& error) {
      const std::string place = array_ || line_ == 0 ? "" : fmt::format(", line {}", line_);
      failure_ = std::make_exception_ptr(InputError(fmt::format("{}{}: {}", name_, place, error.what())));
    }
  }
  if (failure_ && lines_.empty()) std::rethrow_exception(failure_);
  return {static_cast<std::int32_t>(size_), std::span(values_).first(run_end())};
}

void BoardReader::start() {
  const std::string_view first = input_.start();
  if (first.starts_with("\xff\xfe") || first.starts_with("\xfe\xff"))
    refuse("the text is UTF-16 or UTF-32, which Windows calls Unicode; save it as UTF-8");
  if (first.starts_with(byte_order_mark)) input_.skip(byte_order_mark.size());
  if (!first.starts_with(npy_magic)) return;
  line_ = 0;
  const std::vector<std::int64_t>& shape = array_.emplace(input_.content()).shape();
  if (shape.empty() || shape.size() > 2)
    refuse("the array has {} dimensions; it must have 1 or 2", shape.size());
  require_size(shape.back());
}

void BoardReader::read_array_run() {
  size_ = array_->shape().back();
  const std::int64_t boards = size_ == 0 ? 0 : array_->shape().size() == 1 ? 1 : array_->shape()[0];
  while (line_ < boards && run_end() < run_values_) {
    values_.resize(run_end() + size_);
    const std::span<std::int32_t> board = std::span(values_).last(size_);
    array_->read_row(board);
    const bool is_answer = (board[0] == npy_none || board[0] == npy_not_found) &&
                           std::ranges::count(board, board[0]) == size_ && answers_ == Answers::skip;
    if (is_answer) {
      ++skipped_answers_;
    } else {
      lines_.push_back(line_);
    }
    ++line_;
  }
  if (line_ == boards) array_->expect_end();
}

// Returns false at the end of the file, whose last line it has then closed.
bool BoardReader::refill() {
  if (has_ended_) return false;
  text_.erase(0, std::exchange(parsed_, 0));
  if (text_.size() > longest_word) refuse("{} is no column", excerpt(text_));
  const std::size_t kept = text_.size();
  text_.resize(kept + block_bytes);
  text_.resize(kept + input_.content().read_some(std::span(text_).subspan(kept)));
  has_ended_ = text_.size() == kept;
  if (has_ended_) text_ += '\n';
  return true;
}

void BoardReader::read_text_run() {
  for (;;) {
    const char* const begin = text_.data() + parsed_;
    const char* const limit = text_.data() + text_.size();
    const char* const end = std::find_if(
        begin, limit,
        is_in_comment_ ? +[](char mark) { return mark == '\n' || mark == '\r'; }
                       : +[](char mark) { return ends_board_word(mark); });
    if (end == limit) {
      if (is_in_comment_) parsed_ = text_.size();
      if ((input_.may_wait() && !lines_.empty()) || !refill()) return;
      continue;
    }
    if (end != begin && !is_in_comment_) take_word({begin, end});
    parsed_ = end - text_.data();
    const bool ends_line = *end == '\r' || (*end == '\n' && (end != begin || !follows_cr_));
    // A board of another size waits here for the next run.
    if (ends_line && !end_line()) return;
    follows_cr_ = *end == '\r';
    separators_ = ends_line ? 0 : separators_ + (*end == ',' || *end == ';' ? 1 : 0);
    is_in_comment_ = !ends_line && *end == '#';
    ++parsed_;
    if (ends_line && run_end() >= run_values_) return;
  }
}

void BoardReader::take_word(std::string_view word) {
  std::int32_t column = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), column);
  if (error != std::errc{} || end != word.end() || !words_.empty()) {
    const bool is_first = std::ssize(values_) == run_end();
    const bool is_text = word.find('\0') == std::string_view::npos;
    if (is_first && is_text && (!words_.empty() || !parse_real(word))) {
      if (words_.size() < longest_word) words_.append(words_.empty() ? "" : " ").append(word);
      return;
    }
    const std::optional<std::int64_t> whole = parse_integer(word);
    if (!whole || !std::in_range<std::int32_t>(*whole)) refuse("{} is no column", excerpt(word));
    column = static_cast<std::int32_t>(*whole);
  }
  // Passing over it would move every later queen up a row.
  if (std::exchange(separators_, 0) > (std::ssize(values_) > run_end() ? 1 : 0))
    refuse("a cell is empty; write -1 for an open row");
  if (values_.size() == values_.capacity()) {
    require_size(std::ssize(values_) - run_end());
    require_host_memory(3.0 * sizeof column * static_cast<double>(values_.size()), "the board");
  }
  values_.push_back(column);
}

bool BoardReader::end_line() {
  const std::int64_t size = std::ssize(values_) - run_end();
  if (size > 0) {
    if (size != size_ && !lines_.empty()) return false;
    require_size(size);
    size_ = size;
    lines_.push_back(line_);
  } else if (!words_.empty()) {
    take_answer();
  }
  may_have_title_ = may_have_title_ && size == 0 && words_.empty();
  words_.clear();
  ++line_;
  return true;
}

void BoardReader::take_answer() {
  const std::string words = lower_case(words_);
  const bool is_answer = words == "none" || words == "not found";
  if (is_answer && answers_ == Answers::skip) {
    ++skipped_answers_;
    return;
  }
  // Skipping a start with a slip in its first column would put every later answer on the wrong line.
  const auto is_number = [](std::string_view word) { return parse_real(word).has_value(); };
  const std::string_view rest = std::string_view(words).substr(words.find(' ') + 1);
  const bool looks_like_board =
      words.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos ||
      (rest.find_first_not_of("0123456789 -") == std::string_view::npos && !is_number(rest));
  if (is_answer || !may_have_title_ || looks_like_board)
    refuse("{} is no board, which is each row's column from 0, or -1 for an open row of a start",
           excerpt(words_));
}

}  // namespace headrace::io
