// An entry costs the logarithm of how far it is below its row's largest. The matching of least cost grows by
// one shortest augmenting path at a time, and the dual variables that prove it least are the scales.
#include "solve/direct/matching.hpp"

#include <queue>

#include "base/stop_check.hpp"

namespace headrace::direct {
namespace {

constexpr Index free_line = -1;
constexpr double most_exponent = 900;

class Assignment {
 public:
  explicit Assignment(const SquareMatrix& a)
      : offsets_(a.pattern.offsets.to_host()),
        indices_(a.pattern.indices.to_host()),
        costs_(indices_.size()),
        tops_(a.rows()),
        row_duals_(a.rows()),
        column_duals_(a.rows(), HUGE_VAL),
        row_of_(a.rows(), free_line),
        column_of_(a.rows(), free_line),
        distances_(a.rows(), HUGE_VAL),
        reached_from_(a.rows()),
        is_settled_(a.rows()) {
    const std::vector<double> values = a.values.to_host();
    Magnitudes sizes(a);
    sizes.values = values.data();
    for (Index row = 0; row < a.rows(); ++row) set_costs(row, sizes);
    for (double& dual : column_duals_) dual = std::isfinite(dual) ? dual : 0;
  }

  Matching solve() {
    const auto n = static_cast<Index>(row_of_.size());
    for (Index row = 0; row < n; ++row) match_greedily(row);
    for (Index row = 0; row < n; ++row) {
      if (column_of_[row] == free_line) augment(row);
    }
    // A row that is left over keeps its own place where it can.
    for (Index row = 0; row < n; ++row) {
      if (column_of_[row] == free_line && row_of_[row] == free_line) join(row, row);
    }
    for (Index row = 0, column = 0; row < n; ++row) {
      if (column_of_[row] != free_line) continue;
      while (row_of_[column] != free_line) ++column;
      join(row, column);
    }
    for (Index row = 0; row < n; ++row) row_duals_[row] -= tops_[row];
    return {std::move(row_of_), std::move(row_duals_), std::move(column_duals_)};
  }

 private:
  void set_costs(Index row, Magnitudes sizes) {
    double top = -HUGE_VAL;
    for (Count k = offsets_[row]; k < offsets_[row + 1]; ++k)
      top = std::max(top, costs_[k] = std::log2(sizes[k]));
    tops_[row] = std::isfinite(top) ? top : 0;
    for (Count k = offsets_[row]; k < offsets_[row + 1]; ++k) {
      costs_[k] = tops_[row] - costs_[k];
      column_duals_[indices_[k]] = std::min(column_duals_[indices_[k]], costs_[k]);
    }
  }

  void join(Index row, Index column) {
    row_of_[column] = row;
    column_of_[row] = column;
  }

  // By a free entry of no reduced cost, and the diagonal's before others.
  void match_greedily(Index row) {
    double least = HUGE_VAL;
    for (Count k = offsets_[row]; k < offsets_[row + 1]; ++k)
      least = std::min(least, costs_[k] - column_duals_[indices_[k]]);
    if (!std::isfinite(least)) return;
    row_duals_[row] = least;
    Index chosen = free_line;
    for (Count k = offsets_[row]; k < offsets_[row + 1]; ++k) {
      const Index column = indices_[k];
      if (row_of_[column] == free_line && costs_[k] - column_duals_[column] == least &&
          (chosen == free_line || column == row))
        chosen = column;
    }
    if (chosen != free_line) join(row, chosen);
  }

  // Dijkstra's search. Returns the nearest free column.
  Index search(Index row) {
    // Of equal distances the earliest goes first, so that the search stays shallow.
    using Entry = std::pair<double, Count>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    Index nearest = free_line;
    double bound = HUGE_VAL;
    for (double distance = 0;;) {
      for (Count k = offsets_[row]; k < offsets_[row + 1]; ++k) {
        const Index column = indices_[k];
        const double through = distance + std::max(0.0, costs_[k] - row_duals_[row] - column_duals_[column]);
        if (is_settled_[column] || through >= std::min(distances_[column], bound)) continue;
        distances_[column] = through;
        reached_from_[column] = row;
        if (row_of_[column] == free_line) {
          nearest = column;
          bound = through;
        } else {
          queue.emplace(through, std::ssize(touched_));
        }
        touched_.push_back(column);
      }
      while (!queue.empty() && is_settled_[touched_[queue.top().second]]) queue.pop();
      if (queue.empty() || queue.top().first >= bound) return nearest;
      const Index column = touched_[queue.top().second];
      is_settled_[column] = true;
      distance = distances_[column];
      row = row_of_[column];
    }
  }

  // The columns of a search that fails stay settled, since no later path can lead through them.
  void augment(Index root) {
    StopCheck::ask();
    touched_.clear();
    const Index end = search(root);
    if (end == free_line) return;
    const double length = distances_[end];
    row_duals_[root] += length;
    for (const Index column : touched_) {
      if (is_settled_[column]) {
        column_duals_[column] -= length - distances_[column];
        row_duals_[row_of_[column]] += length - distances_[column];
      }
      is_settled_[column] = false;
      distances_[column] = HUGE_VAL;
    }
    for (Index column = end; column != free_line;) {
      const Index row = reached_from_[column];
      row_of_[column] = row;
      column = std::exchange(column_of_[row], column);
    }
  }

  std::vector<Count> offsets_;
  std::vector<Index> indices_;
  std::vector<double> costs_;
  std::vector<double> tops_;
  std::vector<double> row_duals_;
  std::vector<double> column_duals_;
  std::vector<Index> row_of_;
  std::vector<Index> column_of_;

  // Of a search, by column.
  std::vector<double> distances_;
  std::vector<Index> reached_from_;
  std::vector<bool> is_settled_;
  std::vector<Index> touched_;
};

}  // namespace

Matching match_rows(const SquareMatrix& a) { return Assignment(a).solve(); }

std::optional<Scales> scales_of(Device& device, const Matching& matching, bool is_symmetric) {
  std::vector<double> rows = matching.row_exponents;
  std::vector<double> columns = matching.column_exponents;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (is_symmetric) rows[i] = columns[i] = (rows[i] + columns[i]) / 2;
    for (double* scale : {&rows[i], &columns[i]}) {
      if (!(std::fabs(*scale) <= most_exponent)) return std::nullopt;
      *scale = std::exp2(std::round(*scale));
    }
  }
  return Scales{buffer_of(device, rows), buffer_of(device, columns)};
}

std::vector<Index> pair_rows(const Matching& matching) {
  const std::vector<Index>& next = matching.rows;
  std::vector<Index> partners(next.size(), free_line);
  for (Index first = 0; first < std::ssize(next); ++first) {
    // Along each cycle of the matching.
    for (Index row = first; partners[row] == free_line; row = next[next[row]]) {
      partners[row] = partners[next[row]] == free_line ? next[row] : row;
      partners[partners[row]] = row;
    }
  }
  return partners;
}

}  // namespace headrace::direct
