#include <algorithm>
#include <utility>

#include "io/boards.hpp"
#include "io/format_error.hpp"
#include "io/text_reader.hpp"

namespace headrace::io {

BoardReader::BoardReader(const std::string& path, std::int64_t run_values, BoardKind kind)
    : name_(input_name(path)), input_(path), run_values_(run_values), kind_(kind), parser_(kind) {}

std::string BoardReader::place_of(std::int64_t board) const {
  const auto [number, line] = places_.at(board);
  return array_ ? fmt::format("{}, board {}", name_, number) : fmt::format("{}, line {}", name_, line);
}

queens::Starts BoardReader::next_run() {
  values_.erase(values_.begin(), values_.begin() + run_end());
  places_.clear();
  if (!failure_) {
    try {
      if (!std::exchange(has_started_, true)) start();
      array_ ? read_array_run() : read_text_run();
    } catch (const FormatError& error) {
      failure_ = std::make_exception_ptr(InputError(error.in_file(name_)));
    }
  }
  if (failure_ && places_.empty()) std::rethrow_exception(failure_);
  return {static_cast<std::int32_t>(size_), std::span(values_).first(run_end())};
}

void BoardReader::start() {
  const std::string_view first = input_.start();
  if (first.starts_with(byte_order_mark)) input_.skip(byte_order_mark.size());
  if (!first.starts_with(npy_magic)) return;
  const std::vector<std::int64_t>& shape = array_.emplace(input_.content()).shape();
  if (shape.empty() || shape.size() > 2)
    refuse("the array has {} dimensions; it must have 1 or 2", shape.size());
  if (shape.back() > queens::largest_size) refuse("a board has at most {} rows", queens::largest_size);
}

void BoardReader::read_array_run() {
  if (!array_) return;
  size_ = array_->shape().back();
  const std::int64_t boards = size_ == 0 ? 0 : array_->shape().size() == 1 ? 1 : array_->shape()[0];
  for (; next_number_ < boards && run_end() < run_values_; ++next_number_) {
    values_.resize(run_end() + size_);
    const std::span<std::int32_t> board = std::span(values_).last(size_);
    array_->read_row(board);
    const bool is_no_board =
        (board[0] == npy_none || board[0] == npy_not_found) && std::ranges::count(board, board[0]) == size_;
    if (is_no_board && kind_ == BoardKind::answers) {
      ++skipped_answers_;
    } else {
      places_.push_back({next_number_, 0});
    }
  }
  if (next_number_ == boards) array_->expect_end();
}

// Returns false at the end of the file, whose last line it has then closed.
bool BoardReader::refill() {
  if (has_ended_) return false;
  const std::size_t kept = unparsed_.size();
  text_.erase(0, text_.size() - kept);
  text_.resize(kept + Stream::block_bytes);
  text_.resize(kept + input_.content().read_some(std::span(text_).subspan(kept)));
  has_ended_ = text_.size() == kept;
  if (has_ended_) text_ += '\n';
  unparsed_ = text_;
  return true;
}

void BoardReader::read_text_run() {
  using Found = BoardText::Found;
  while (run_end() < run_values_) {
    const Found found =
        std::exchange(has_waiting_board_, false) ? Found::board : parser_.parse(unparsed_, values_);
    if (found == Found::board) {
      has_waiting_board_ = !places_.empty() && parser_.size() != size_;
      if (has_waiting_board_) return;
      size_ = parser_.size();
      places_.push_back({next_number_++, parser_.first_line()});
    } else if (found == Found::no_board) {
      ++skipped_answers_;
      ++next_number_;
    } else if (input_.may_wait() && !places_.empty()) {
      return;
    } else if (!refill()) {
      return parser_.finish();
    }
  }
}

}  // namespace headrace::io
