#include "queens/oracle.hpp"

#include <algorithm>
#include <numeric>

namespace headrace::testing {
namespace {

bool attack(queens::Square a, queens::Square b) {
  return a.row == b.row || a.column == b.column || std::abs(a.row - b.row) == std::abs(a.column - b.column);
}

bool is_forbidden(queens::Square square, const queens::Puzzle& puzzle) {
  return std::ranges::count(puzzle.forbidden_sums, square.row + square.column) > 0 ||
         std::ranges::count(puzzle.forbidden_differences, square.row - square.column) > 0;
}

bool fits(queens::Square square, const queens::Puzzle& puzzle) {
  return !is_forbidden(square, puzzle) &&
         std::ranges::none_of(puzzle.queens, [&](queens::Square queen) { return attack(queen, square); });
}

struct Oracle {
  std::int32_t size;
  Board board;
  // Of each column, sum and difference.
  std::string taken = std::string(5 * size, 0);
  std::set<Board> solutions;

  void mark(std::int32_t row, std::int32_t column, char value) {
    taken[column] = taken[size + row + column] = taken[4 * size + row - column] = value;
  }

  void extend(std::int32_t row) {
    if (row == size) solutions.insert(board);
    if (row == size) return;
    if (board[row] != queens::open_row) return extend(row + 1);
    const char* const marks = taken.data();
    for (std::int32_t column = 0; column < size; ++column) {
      if (marks[column] + marks[size + row + column] + marks[4 * size + row - column] > 0) continue;
      board[row] = column;
      mark(row, column, 1);
      extend(row + 1);
      mark(row, column, 0);
    }
    board[row] = queens::open_row;
  }
};

}  // namespace

bool solves(std::span<const std::int32_t> board, const queens::Puzzle& puzzle) {
  const std::int64_t size = puzzle.size;
  if (std::ssize(board) != size) return false;
  std::string taken(5 * size, 0);
  char* const columns = taken.data();
  char* const sums = columns + size;
  char* const differences = sums + 3 * size;
  for (const std::int32_t sum : puzzle.forbidden_sums) sums[sum] = 1;
  for (const std::int32_t difference : puzzle.forbidden_differences) differences[difference] = 1;
  const std::int32_t* const column_of = board.data();
  for (std::int64_t row = 0; row < size; ++row) {
    const std::int64_t column = column_of[row];
    if (column < 0 || column >= size ||
        columns[column]++ + sums[row + column]++ + differences[row - column]++ > 0)
      return false;
  }
  return std::ranges::all_of(puzzle.queens,
                             [&](queens::Square queen) { return board[queen.row] == queen.column; });
}

std::set<Board> all_solutions(const queens::Puzzle& puzzle) {
  Oracle oracle = {puzzle.size, Board(puzzle.size, queens::open_row)};
  for (const std::int32_t sum : puzzle.forbidden_sums) oracle.taken[puzzle.size + sum] = 1;
  for (const std::int32_t difference : puzzle.forbidden_differences)
    oracle.taken[4 * puzzle.size + difference] = 1;
  for (const queens::Square queen : puzzle.queens) {
    oracle.board[queen.row] = queen.column;
    oracle.mark(queen.row, queen.column, 1);
  }
  oracle.extend(0);
  return oracle.solutions;
}

std::vector<Board> boards_of(const queens::Solutions& solutions, std::int32_t size) {
  std::vector<Board> boards;
  for (auto at = solutions.columns.begin(); at != solutions.columns.end(); at += size)
    boards.emplace_back(at, at + size);
  return boards;
}

queens::Puzzle puzzle_of(std::span<const std::int32_t> start) {
  queens::Puzzle puzzle = {static_cast<std::int32_t>(start.size())};
  for (std::int32_t row = 0; row < puzzle.size; ++row) {
    if (start[row] != queens::open_row) puzzle.queens.push_back({row, start[row]});
  }
  return puzzle;
}

queens::Puzzle random_puzzle(std::mt19937& random, std::int32_t size, int queens, int diagonals) {
  const auto below = [&](std::int32_t limit) { return static_cast<std::int32_t>(random() % limit); };
  queens::Puzzle puzzle = {size};
  for (int i = 0; i < diagonals; ++i) {
    if (i % 2 == 0) {
      puzzle.forbidden_sums.push_back(below(2 * size - 1));
    } else {
      puzzle.forbidden_differences.push_back(below(2 * size - 1) - (size - 1));
    }
  }
  for (int i = 0; i < 50 * queens && std::ssize(puzzle.queens) < queens; ++i) {
    if (const queens::Square square = {below(size), below(size)}; fits(square, puzzle))
      puzzle.queens.push_back(square);
  }
  return puzzle;
}

Board opened_solution(std::int32_t size, std::int32_t open_rows, std::uint64_t seed) {
  Board board = queens::solve({size}, {.device = "cpu", .seed = seed}).columns;
  std::vector<std::int32_t> rows(size);
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::shuffle(rows, std::mt19937(seed));
  for (std::int32_t i = 0; i < open_rows; ++i) board[rows[i]] = queens::open_row;
  return board;
}

}  // namespace headrace::testing
