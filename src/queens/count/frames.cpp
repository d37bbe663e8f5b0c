#include "queens/count/frames.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "queens/shuffle.hpp"

namespace headrace::queens {
namespace {

constexpr int symmetries = 8;
// So few nodes lie in the last rows that their squares do not matter.
constexpr std::size_t cheap_rows = 4;

using Start = std::array<Index, Frames::largest_size>;

// Calls `take` with each way to fill the rows and columns at `lines`, from `step` on. Even steps are rows.
void place_frames(Index size, std::array<Index, 2> lines, int step, std::vector<Square>& queens,
                  const std::function<void(const std::vector<Square>&)>& take) {
  if (step == 4) return take(queens);
  const Index line = lines.at(step / 2);
  const bool is_row = step % 2 == 0;
  if (std::ranges::count(queens, line, is_row ? &Square::row : &Square::column) > 0)
    return place_frames(size, lines, step + 1, queens, take);
  for (Index along = 0; along < size; ++along) {
    const Square square = is_row ? Square{line, along} : Square{along, line};
    const auto attacks = [&](Square queen) {
      const Index rows = std::abs(queen.row - square.row);
      const Index columns = std::abs(queen.column - square.column);
      return rows == 0 || columns == 0 || rows == columns;
    };
    if (std::ranges::any_of(queens, attacks)) continue;
    queens.push_back(square);
    place_frames(size, lines, step + 1, queens, take);
    queens.pop_back();
  }
}

Start image_of(const std::vector<Square>& queens, Index size, int symmetry) {
  Start start;
  start.fill(open_row);
  for (auto [row, column] : queens) {
    if ((symmetry & 1) != 0) column = size - 1 - column;
    if ((symmetry & 2) != 0) row = size - 1 - row;
    if ((symmetry & 4) != 0) std::swap(row, column);
    start.at(row) = column;
  }
  return start;
}

// How many different images the frame has, or 0 unless it is the lowest of them.
Word weight_of(const std::vector<Square>& queens, Index size) {
  const Start own = image_of(queens, size, 0);
  Word equal_images = 1;
  for (int symmetry = 1; symmetry < symmetries; ++symmetry) {
    const Start image = image_of(queens, size, symmetry);
    if (image < own) return 0;
    equal_images += image == own ? 1 : 0;
  }
  return symmetries / equal_images;
}

struct Line {
  Index place;
  Word squares;
};

// The open rows, and the open columns.
std::array<std::vector<Line>, 2> open_lines(const Givens& givens) {
  std::vector<Word> listed(2 * Count{givens.size});
  givens.list(listed.data());
  const std::vector<Word> taken = givens.taken_diagonals();
  std::vector<Line> rows(givens.open_rows);
  std::vector<Line> columns(givens.open_rows);
  for (Index i = 0; i < givens.open_rows; ++i) {
    rows[i].place = static_cast<Index>(listed[i]);
    columns[i].place = static_cast<Index>(listed[givens.size + i]);
  }
  for (Line& row : rows) {
    for (Line& column : columns) {
      const Word is_free = avoids(taken, givens.size, {row.place, column.place}) ? 1 : 0;
      row.squares |= is_free << column.place;
      column.squares |= is_free << row.place;
    }
  }
  return {rows, columns};
}

// Of the four sides to search from, the one whose lines have the fewest squares.
std::vector<Line> cheapest_order(const Givens& givens) {
  const auto [rows, columns] = open_lines(givens);
  const std::array<std::vector<Line>, 4> orders = {
      rows, {rows.rbegin(), rows.rend()}, columns, {columns.rbegin(), columns.rend()}};
  return *std::ranges::min_element(orders, {}, [](const std::vector<Line>& lines) {
    double ways = 1;
    for (std::size_t i = 0; i + cheap_rows < lines.size(); ++i) ways *= count_bits(lines[i].squares);
    return ways;
  });
}

}  // namespace

Frames::Frames(const Givens& givens) {
  const Index size = givens.size;
  if (!givens.is_plain() || size == 1) {
    add(givens, 1);
    return;
  }
  std::vector<Square> placed;
  place_frames(size, {size / 2 - 1, size - size / 2}, 0, placed, [&](const std::vector<Square>& queens) {
    const Word weight = weight_of(queens, size);
    if (weight == 0) return;
    const Start start = image_of(queens, size, 0);
    add({size, size - static_cast<Index>(queens.size()), std::span(start).first(size)}, weight);
  });
  // So that the share of them that is done tells the share of the time.
  shuffle(roots_, 0);
}

void Frames::add(const Givens& givens, Word weight) {
  const std::vector<Line> lines = cheapest_order(givens);
  roots_.push_back({0, 0, 0, static_cast<Word>(rows_.size())});
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const Word distance = i == 0 ? 0 : std::abs(lines[i].place - lines[i - 1].place);
    rows_.push_back({lines[i].squares, distance});
  }
  rows_.push_back({0, weight << distance_bits});
  for (int left = givens.open_rows; left >= 0; --left) rows_left_.push_back(left);
  unit_rows_ = std::min(unit_rows_, givens.open_rows);
}

std::vector<Quad> Frames::children(const Node& node) const {
  Word squares = free_squares(node, rows_[node.w]);
  std::vector<Quad> children(count_bits(squares));
  for (Quad& child : children) {
    child = with_queen(node, squares & (0 - squares), rows_[node.w + 1]);
    ++child.w;
    squares &= squares - 1;
  }
  return children;
}

double Frames::estimate_nodes() const {
  constexpr int paths = 256;
  double nodes = 0;
  std::uint64_t random = 0;
  for (int path = 0; path < paths; ++path) {
    double width = 1;
    const std::vector<Quad>* level = &roots_;
    for (std::vector<Quad> next; !level->empty(); level = &next) {
      width *= static_cast<double>(level->size());
      nodes += width / paths;
      next = children((*level)[scramble(++random) % level->size()]);
    }
  }
  return nodes;
}

}  // namespace headrace::queens
