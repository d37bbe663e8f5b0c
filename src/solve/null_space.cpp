#include "solve/null_space.hpp"

#include <cmath>

#include "runtime/team.hpp"

namespace headrace {
namespace {

// Shortens the path on its way. A parent is never above its child, so the root is a tree's lowest node.
HEADRACE_HD unsigned find_root(unsigned* parents, unsigned node) {
  for (unsigned parent = atomic_read(parents[node]); parent != node; parent = atomic_read(parents[node])) {
    const unsigned next = atomic_read(parents[parent]);
    if (next != parent) atomic_write(parents[node], next);
    node = next;
  }
  return node;
}

HEADRACE_HD void unite(unsigned* parents, unsigned a, unsigned b) {
  while (true) {
    a = find_root(parents, a);
    b = find_root(parents, b);
    const unsigned upper = larger(a, b);
    if (a == b || atomic_replace(parents[upper], upper, smaller(a, b)) == upper) return;
  }
}

// Nothing where no part is singular.
std::vector<Index> find_singular_parts(Device& device, const NodeRows& a, double zero_row_sum) {
  const Buffer<unsigned> parent_buffer(device, a.rows());
  const Buffer<Index> part_buffer(device, a.rows());
  const auto grounded_buffer = Buffer<unsigned>::zeros(device, a.rows());
  unsigned* parents = parent_buffer.data();
  unsigned* is_grounded = grounded_buffer.data();
  Index* parts = part_buffer.data();

  for_each(device, a.rows(), [=] HEADRACE_HD(Count row) { parents[row] = static_cast<unsigned>(row); });
  for_each_team(device, {a.rows(), a.blocks * a.block}, [=] HEADRACE_HD(Count row, Team team) {
    double sum = 0;
    double norm = 0;
    a.visit(a.row(row / a.block), team.lane, team.size, [&](const NodeRows::Block& block) {
      for (int j = 0; j < a.block; ++j) {
        const double value = block(static_cast<int>(row % a.block), j);
        const Index column = block.column * a.block + j;
        if (value != 0 && column < row) unite(parents, static_cast<unsigned>(row), column);
        sum += value;
        norm += std::fabs(value);
      }
    });
    const bool is_zero = std::fabs(team.sum(sum)) <= zero_row_sum * team.sum(norm);
    if (team.leads()) parts[row] = is_zero ? 0 : -1;
  });
  for_each(device, a.rows(), [=] HEADRACE_HD(Count row) {
    if (parts[row] < 0) atomic_write(is_grounded[find_root(parents, static_cast<unsigned>(row))], 1U);
  });
  const auto singular = reduce<FirstSeen>(device, a.rows(), [=] HEADRACE_HD(Count row, FirstSeen & total) {
    const unsigned root = find_root(parents, static_cast<unsigned>(row));
    parts[row] = is_grounded[root] != 0 ? -1 : static_cast<Index>(root);
    if (parts[row] >= 0) total.add(row);
  });
  return singular ? part_buffer.to_host() : std::vector<Index>();
}

struct PartSums {
  double sum = 0;
  double magnitude = 0;
  Count rows = 0;
  FirstSeen first_row;
};

}  // namespace

NullSpace::NullSpace(const MatrixData& matrix, double zero_row_sum)
    : part_of_row_(find_singular_parts(matrix.device(), matrix.stored->reader().rows, zero_row_sum)) {
  if (!is_empty()) user_rows_ = matrix.order.to_host();
}

Inconsistency NullSpace::project(std::vector<double>& b) const {
  // A part's lowest row comes first, and numbers it.
  std::vector<Index> numbers(part_of_row_.size());
  std::vector<PartSums> parts;
  for (Count row = 0; row < std::ssize(b); ++row) {
    const Index root = part_of_row_[row];
    if (root < 0) continue;
    if (row == root) {
      numbers[root] = static_cast<Index>(parts.size());
      parts.emplace_back();
    }
    PartSums& part = parts[numbers[root]];
    part.sum += b[row];
    part.magnitude += std::fabs(b[row]);
    ++part.rows;
    part.first_row.add(user_rows_.empty() ? row : user_rows_[row]);
  }
  for (Count row = 0; row < std::ssize(b); ++row) {
    const Index root = part_of_row_[row];
    if (root >= 0) b[row] -= parts[numbers[root]].sum / parts[numbers[root]].rows;
  }
  const PartSums& worst = *std::max_element(
      parts.begin(), parts.end(),
      [](const PartSums& x, const PartSums& y) { return x.sum * x.sum / x.rows < y.sum * y.sum / y.rows; });
  const double share = worst.sum != 0 ? std::fabs(worst.sum) / worst.magnitude : 0;
  return {worst.first_row.position, worst.rows, share, std::ssize(parts)};
}

}  // namespace headrace
