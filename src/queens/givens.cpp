#include "queens/givens.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/memory_limit.hpp"
#include "queens/kernels/board.hpp"

namespace headrace::queens {
namespace {

bool has_bit(std::span<const Word> bits, Word index) { return (bits[index / 32] >> index % 32 & 1) != 0; }

// Returns what it was.
bool set_bit(std::span<Word> bits, Word index) {
  const bool before = has_bit(bits, index);
  bits[index / 32] |= 1U << index % 32;
  return before;
}

// Returns whether either was taken.
bool take_diagonals(std::span<Word> diagonals, Index size, Square queen) {
  const bool had_sum = set_bit(diagonals, sum_diagonal(queen.row, queen.column));
  return set_bit(diagonals, difference_diagonal(size, queen.row, queen.column)) || had_sum;
}

Clash clash_of(std::span<const Index> board, Index row) {
  const Index column = board[row];
  Index other = 0;
  while (board[other] == open_row ||
         (board[other] != column && std::abs(board[other] - column) != row - other))
    ++other;
  return {row, other,
          fmt::format("the queens of rows {} and {} share {}", other, row,
                      board[other] == column ? fmt::format("column {}", column) : "a diagonal")};
}

std::optional<Clash> find_clash(std::span<const Index> board, bool allows_open_rows) {
  require_size(std::ssize(board));
  const auto size = static_cast<Index>(board.size());
  std::vector<Word> diagonals(diagonal_words(size));
  std::vector<Word> columns(column_words(size));
  for (Index row = 0; row < size; ++row) {
    const Index column = board[row];
    if (column == open_row) {
      if (allows_open_rows) continue;
      return Clash{row, std::nullopt, fmt::format("row {} has no queen", row)};
    }
    if (column < 0 || column >= size) {
      return Clash{
          row, std::nullopt,
          fmt::format("row {} has the column {}, but the columns run from 0 to {}", row, column, size - 1)};
    }
    if (set_bit(columns, column) || take_diagonals(diagonals, size, {row, column}))
      return clash_of(board, row);
  }
  return std::nullopt;
}

}  // namespace

void require_size(Count size) {
  if (size < 1 || size > largest_size)
    throw InputError(fmt::format("a board has 1 to {} rows; got {}", largest_size, size));
}

void require_sound(const Puzzle& puzzle) { const CheckedPuzzle checked(puzzle); }

std::optional<Clash> check(std::span<const Index> board) { return find_clash(board, false); }
std::optional<Clash> first_clash(std::span<const Index> start) { return find_clash(start, true); }

void Givens::list(Word* rows_and_columns) const {
  Word* const rows = rows_and_columns;
  Word* const columns = rows + size;
  std::vector<bool> is_taken(size);
  Index open = 0;
  Index given = open_rows;
  for (Index row = 0; row < size; ++row) {
    if (start.empty() || start[row] == open_row) {
      rows[open++] = row;
    } else {
      is_taken[start[row]] = true;
      rows[given] = row;
      columns[given++] = start[row];
    }
  }
  open = 0;
  for (Index column = 0; column < size; ++column) {
    if (!is_taken[column]) columns[open++] = column;
  }
}

std::vector<Word> Givens::taken_diagonals() const {
  std::vector<Word> diagonals(diagonal_words(size));
  std::ranges::copy(forbidden, diagonals.begin());
  for (Index row = 0; row < std::ssize(start); ++row) {
    if (start[row] != open_row) take_diagonals(diagonals, size, {row, start[row]});
  }
  return diagonals;
}

void refuse_wrong_board(std::string_view device) {
  throw DeviceError(
      fmt::format("{} found a board that is no solution: the device or its driver is faulty", device));
}

bool avoids(std::span<const Word> diagonals, Index size, Square square) {
  return !has_bit(diagonals, sum_diagonal(square.row, square.column)) &&
         !has_bit(diagonals, difference_diagonal(size, square.row, square.column));
}

CheckedPuzzle::CheckedPuzzle(const Puzzle& puzzle) : size_(puzzle.size), open_rows_(puzzle.size) {
  require_size(size_);
  forbid(puzzle);
  if (puzzle.queens.empty()) return;
  require_host_memory(static_cast<double>(sizeof(Index)) * size_, "the board");
  start_.assign(size_, open_row);
  for (const Square queen : puzzle.queens) place(queen);
  if (const auto clash = first_clash(start_)) throw InputError("the givens clash: " + clash->message);
}

void CheckedPuzzle::forbid(const Puzzle& puzzle) {
  if (puzzle.forbidden_sums.empty() && puzzle.forbidden_differences.empty()) return;
  forbidden_.resize(diagonal_words(size_));
  const auto require_within = [](Index value, Index least, Index most, std::string_view kind) {
    if (value < least || value > most) {
      throw InputError(fmt::format(
          "the forbidden diagonal row {} column = {} is off the board, where that runs from {} to {}", kind,
          value, least, most));
    }
  };
  for (const Index sum : puzzle.forbidden_sums) {
    require_within(sum, 0, 2 * (size_ - 1), "+");
    set_bit(forbidden_, sum_diagonal(sum, 0));
  }
  for (const Index difference : puzzle.forbidden_differences) {
    require_within(difference, 1 - size_, size_ - 1, "-");
    set_bit(forbidden_, difference_diagonal(size_, difference + size_, size_));
  }
}

void CheckedPuzzle::place(Square queen) {
  const auto [row, column] = queen;
  if (std::min(row, column) < 0 || std::max(row, column) >= size_) {
    throw InputError(
        fmt::format("the given queen [{}, {}] is off the board, whose rows and columns run from 0 to {}", row,
                    column, size_ - 1));
  }
  if (!forbidden_.empty() && !avoids(forbidden_, size_, queen))
    throw InputError(
        fmt::format("the givens clash: the queen [{}, {}] is on a forbidden diagonal", row, column));
  if (start_[row] == column) return;
  if (start_[row] != open_row)
    throw InputError(
        fmt::format("the givens clash: row {} has queens in columns {} and {}", row, start_[row], column));
  start_[row] = column;
  --open_rows_;
}

}  // namespace headrace::queens
