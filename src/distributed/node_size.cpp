#include "distributed/node_size.hpp"

#include <array>
#include <cmath>
#include <set>

#include "sparse/node_thresholds.hpp"

namespace headrace {
namespace {

struct Votes {
  Count coupled = 0;
  Count alike = 0;

  void operator+=(const Votes& other) {
    coupled += other.coupled;
    alike += other.alike;
  }
};

Votes vote_on(const HostRows& rows, Count node, int size) {
  std::vector<std::set<Count>> neighbours(size, {node});
  bool annihilate_translations = true;
  for (int i = 0; i < size; ++i) {
    const Count* ends = &rows.offsets[node * size + i - rows.first_row];
    std::array<double, largest_detected_block> sums = {};
    double norm = 0;
    for (Count k = ends[0]; k < std::min(ends[1], ends[0] + longest_sampled_row); ++k) {
      neighbours[i].insert(rows.columns[k] / size);
      sums[rows.columns[k] % size] += rows.values[k];
      norm += std::fabs(rows.values[k]);
    }
    for (const double sum : sums) annihilate_translations &= std::fabs(sum) <= zero_sum * norm;
  }
  if (neighbours[0].size() == 1) return {};
  return {1, annihilate_translations || std::ranges::count(neighbours, neighbours[0]) == size ? 1 : 0};
}

}  // namespace

int detect_node_size(Communicator& communicator, const HostRows& rows) {
  const Count own_rows = std::ssize(rows.offsets) - 1;
  const Count all_rows = communicator.merge(own_rows);
  for (int size = largest_detected_block; size > 1; --size) {
    if (all_rows % size != 0) continue;
    const Count first = divide_up(rows.first_row, Count{size});
    const Count nodes = (rows.first_row + own_rows) / size - first;
    Votes votes;
    for (Count sample = 0; nodes > 0 && sample * all_rows < sampled_nodes * own_rows; ++sample)
      votes += vote_on(rows, first + static_cast<Count>(scramble(sample) % nodes), size);
    votes = communicator.merge(votes);
    if (votes.alike > least_alike_share * votes.coupled) return size;
  }
  return 1;
}

}  // namespace headrace
