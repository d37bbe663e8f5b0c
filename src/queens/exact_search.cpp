#include "queens/exact_search.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "queens/shuffle.hpp"

namespace headrace::queens {
namespace {

constexpr int word_bits = 64;
constexpr Count steps_between_looks = 1 << 17;

// std::popcount is a slow call where the build may not assume the instruction, and few bits are set.
int count_up_to(std::span<const std::uint64_t> words, int limit) {
  int count = 0;
  for (std::uint64_t word : words) {
    for (; word != 0 && count < limit; word &= word - 1) ++count;
  }
  return count;
}

}  // namespace

ExactSearch::ExactSearch(const Givens& givens, std::optional<std::uint64_t> seed)
    : givens_(givens),
      open_rows_(givens.open_rows),
      words_(static_cast<Index>(divide_up(open_rows_, word_bits))),
      column_places_(givens.size),
      levels_(open_rows_ + 1),
      path_(open_rows_) {
  for (Index row = 0; row < givens.size; ++row) {
    if (givens.start.empty() || givens.start[row] == open_row) {
      rows_.push_back(row);
    } else {
      column_places_[givens.start[row]] = -1;
    }
  }
  for (Index column = 0; column < givens.size; ++column) {
    if (column_places_[column] == 0) columns_.push_back(column);
  }
  if (seed) {
    shuffle(rows_, scramble(*seed));
    shuffle(columns_, scramble(~*seed));
  }
  for (Index depth = 0; depth < open_rows_; ++depth) {
    column_places_[columns_[depth]] = static_cast<std::int16_t>(depth);
    levels_[depth].rows.resize(open_rows_ - depth);
    levels_[depth].columns.resize(Count{open_rows_ - depth} * words_);
  }

  const std::vector<Word> taken = givens.taken_diagonals();
  Level& first = levels_[0];
  for (Index row = 0; row < open_rows_; ++row) {
    first.rows[row] = row;
    for (Index column = 0; column < open_rows_; ++column) {
      if (avoids(taken, givens.size, {rows_[row], columns_[column]}))
        first.columns[row * words_ + column / word_bits] |= Bits{1} << column % word_bits;
    }
  }
}

// Makes the next level. Returns false as soon as a row has no column.
bool ExactSearch::place(Index depth, Choice choice) {
  const Level& level = levels_[depth];
  Level& next = levels_[depth + 1];
  path_[depth] = choice;
  steps_ += std::ssize(level.rows);
  const Index row = rows_[choice.row];
  const Index column = columns_[choice.column];
  Count kept = 0;
  for (Count i = 0; i < std::ssize(level.rows); ++i) {
    if (level.rows[i] == choice.row) continue;
    Bits* const bits = &next.columns[kept * words_];
    next.rows[kept++] = level.rows[i];
    for (Index word = 0; word < words_; ++word) bits[word] = level.columns[i * words_ + word];
    const Index distance = rows_[level.rows[i]] - row;
    for (const Index attacked : {column, column - distance, column + distance}) {
      const int place = attacked >= 0 && attacked < givens_.size ? column_places_[attacked] : -1;
      if (place >= 0) bits[place / word_bits] &= ~(Bits{1} << place % word_bits);
    }
    if (count_up_to({bits, bits + words_}, 1) == 0) return false;
  }
  return true;
}

void ExactSearch::find_branches(Level& level) {
  level.branches.clear();
  level.tried = 0;
  const auto rows = static_cast<Index>(level.rows.size());
  if (rows == 0) return;
  const auto bits_of_row = [&](Count i) { return std::span(level.columns).subspan(i * words_, words_); };

  // The columns that one row or more can take, and two or more.
  std::array<Bits, most_rows_of_exact_search / word_bits> once{};
  decltype(once) twice{};
  Index best = 0;
  int fewest = rows + 1;
  for (Index i = 0; i < rows; ++i) {
    const std::span<const Bits> bits = bits_of_row(i);
    for (Index word = 0; word < words_; ++word) {
      twice[word] |= once[word] & bits[word];
      once[word] |= bits[word];
    }
    if (const int count = count_up_to(bits, fewest); count < fewest) {
      best = i;
      fewest = count;
    }
  }
  if (count_up_to(std::span(once).first(words_), rows) < rows) return;

  for (Index word = 0; word < words_ && fewest > 1; ++word) {
    const Bits lonely = once[word] & ~twice[word];
    if (lonely == 0) continue;
    const int bit = std::countr_zero(lonely);
    Index i = 0;
    while ((bits_of_row(i)[word] >> bit & 1) == 0) ++i;
    return level.branches.push_back({level.rows[i], word * word_bits + bit});
  }
  for (Index word = 0; word < words_; ++word) {
    for (Bits bits = bits_of_row(best)[word]; bits != 0; bits &= bits - 1)
      level.branches.push_back({level.rows[best], word * word_bits + std::countr_zero(bits)});
  }
}

bool ExactSearch::follow(std::span<const Choice> path) {
  for (Index depth = 0; depth < std::ssize(path); ++depth) {
    if (!place(depth, path[depth])) return false;
  }
  find_branches(levels_[path.size()]);
  return true;
}

std::vector<ExactSearch::Choice> ExactSearch::branches(std::span<const Choice> path) {
  return follow(path) ? levels_[path.size()].branches : std::vector<Choice>();
}

ExactSearch::Next ExactSearch::run(std::span<const Choice> path, const Calls& calls) {
  if (!follow(path)) return Next::go_on;
  const auto top = static_cast<Index>(path.size());
  Count last_found = steps_;
  Count next_look = steps_ + steps_between_looks;
  for (Index depth = top; depth >= top;) {
    if (depth == open_rows_) {
      if (calls.found() == Next::stop) return Next::stop;
      last_found = steps_;
    }
    if (steps_ >= next_look) {
      if (calls.look_up(steps_ - last_found) == Next::stop) return Next::stop;
      next_look = steps_ + steps_between_looks;
    }
    Level& level = levels_[depth];
    if (level.tried == level.branches.size()) {
      --depth;
    } else if (place(depth, level.branches[level.tried++])) {
      find_branches(levels_[++depth]);
    }
  }
  return Next::go_on;
}

std::vector<Index> ExactSearch::board() const {
  std::vector<Index> board(givens_.size);
  std::ranges::copy(givens_.start, board.begin());
  for (const auto [row, column] : path_) board[rows_[row]] = columns_[column];
  bool is_right = !check(board);
  for (Index row = 0; row < givens_.size && !givens_.forbidden.empty(); ++row)
    is_right = is_right && avoids(givens_.forbidden, givens_.size, {row, board[row]});
  if (!is_right) refuse_wrong_board("cpu");
  return board;
}

}  // namespace headrace::queens
