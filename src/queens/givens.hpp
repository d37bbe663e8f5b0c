// What is given on a board, checked and in the forms that the searches take.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "headrace/queens.hpp"
#include "runtime/dialect.hpp"

namespace headrace::queens {

// Throws InputError unless a board can have this many rows.
void require_size(Count size);

// As `check`, but it passes over open rows.
std::optional<Clash> first_clash(std::span<const Index> start);

// A view of a start that has no clash.
struct Givens {
  Index size = 0;
  Index open_rows = 0;
  // Empty for an empty board.
  std::span<const Index> start;
  // A bit for each diagonal, as kernels/board.hpp numbers them. Empty where none is forbidden.
  std::span<const Word> forbidden;

  bool is_plain() const { return open_rows == size && forbidden.empty(); }

  // Fills twice `size` words with the rows, the open ones first, and then with the columns likewise.
  void list(Word* rows_and_columns) const;
  // Those forbidden, and those of the given queens.
  std::vector<Word> taken_diagonals() const;
};

// Throws DeviceError, for a board that a search claims and that fails its verification.
[[noreturn]] void refuse_wrong_board(std::string_view device);

// Whether the square is on none of these diagonals.
bool avoids(std::span<const Word> diagonals, Index size, Square square);

class CheckedPuzzle {
 public:
  // Throws InputError.
  explicit CheckedPuzzle(const Puzzle& puzzle);

  Givens givens() const { return {size_, open_rows_, start_, forbidden_}; }

 private:
  void forbid(const Puzzle& puzzle);
  void place(Square queen);

  Index size_;
  Index open_rows_;
  std::vector<Index> start_;
  std::vector<Word> forbidden_;
};

}  // namespace headrace::queens
