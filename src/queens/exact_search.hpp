// A complete search among the open rows and columns of a board of any size.
//
// Each open row has a bit for each open column that it can still take, and a queen clears those that she
// attacks. The search branches on the row with the fewest, unless a column has only one row left. A row or a
// column with none is a dead end.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "queens/givens.hpp"

namespace headrace::queens {

// Up to here it runs to its end, and from there with a limit.
inline constexpr Index most_rows_of_complete_search = 64;
inline constexpr Index most_rows_of_exact_search = 512;

inline bool is_small_or_nearly_full(const Givens& givens) {
  return givens.open_rows <= most_rows_of_complete_search ||
         (givens.open_rows <= most_rows_of_exact_search && givens.open_rows <= givens.size / 4);
}

class ExactSearch {
 public:
  // A square, by its row's and its column's places among the open ones.
  using Choice = Square;
  enum class Next { go_on, stop };

  struct Calls {
    // For each solution. It may call `board`.
    std::function<Next()> found;
    // Every millisecond or so, with how many rows have been updated since the last solution.
    std::function<Next(Count steps)> look_up;
  };

  // A seed shuffles the order of the solutions. The givens must outlive it.
  ExactSearch(const Givens& givens, std::optional<std::uint64_t> seed);

  Index open_rows() const { return open_rows_; }
  // A path is made of branches, each from the choices before it. A dead end or a solution has none.
  std::vector<Choice> branches(std::span<const Choice> path);
  // Visits every solution that starts with the path. Returns `stop` if a call did.
  Next run(std::span<const Choice> path, const Calls& calls);

  // Verified by code that shares nothing with the search.
  std::vector<Index> board() const;

 private:
  using Bits = std::uint64_t;

  // The rows that are left, and their columns.
  struct Level {
    std::vector<Index> rows;
    std::vector<Bits> columns;
    std::vector<Choice> branches;
    std::size_t tried = 0;
  };

  bool follow(std::span<const Choice> path);
  bool place(Index depth, Choice choice);
  void find_branches(Level& level);

  Givens givens_;
  Index open_rows_;
  Index words_;
  // The open ones, in the search's order.
  std::vector<Index> rows_;
  std::vector<Index> columns_;
  // Of each of the board's columns among those, or -1.
  std::vector<std::int16_t> column_places_;
  std::vector<Level> levels_;
  std::vector<Choice> path_;
  Count steps_ = 0;
};

}  // namespace headrace::queens
