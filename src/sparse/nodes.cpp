#include "sparse/nodes.hpp"

#include <cmath>

#include "runtime/parallel.hpp"
#include "sparse/conversion.hpp"

namespace headrace {
namespace {

constexpr Count sampled_nodes = 256;
constexpr Count longest_sampled_row = 256;
// Constraints and clamped unknowns make some nodes unlike the rest.
constexpr double least_share_in_favour = 0.7;
// Of a row's l1 norm; a file with seven digits leaves less.
constexpr double vanishing_sum = 1e-6;

struct RowTraits {
  // Of the other nodes that it couples to: a bit for each, whatever their order and however often they come.
  static constexpr int words = 4;
  std::uint64_t neighbours[words] = {};
  bool annihilates_translations = true;

  HEADRACE_HD bool has_neighbours_of(const RowTraits& other) const {
    bool is_same = true;
    for (int w = 0; w < words; ++w) is_same &= neighbours[w] == other.neighbours[w];
    return is_same;
  }
};

HEADRACE_HD RowTraits traits_of(const CsrArrays& rows, IndexReader columns, Count row, Count node,
                                NodeMap nodes) {
  RowTraits traits;
  double sums[NodeVotes::largest_size] = {};
  double norm = 0;
  const Count first = rows.offsets[row];
  for (Count k = first; k < first + smaller(rows.length(row), longest_sampled_row); ++k) {
    const Count other = nodes.node_of(columns[k]);
    const std::uint64_t bit = scramble(other);
    if (other != node) traits.neighbours[(bit >> 6) % RowTraits::words] |= std::uint64_t{1} << bit % 64;
    sums[columns[k] - other * nodes.size] += rows.values[k];
    norm += std::fabs(rows.values[k]);
  }
  for (const double sum : sums) traits.annihilates_translations &= std::fabs(sum) <= vanishing_sum * norm;
  return traits;
}

}  // namespace

NodeMap NodeVotes::decide(bool is_complex, const std::function<bool(int size)>& is_allowed) const {
  const int least = doubles_per_number(is_complex);
  for (int size = largest_size; size > least; size -= least) {
    if (in_favour[size] > least_share_in_favour * cast[size] && (!is_allowed || is_allowed(size)))
      return {size};
  }
  return {least};
}

// Zeros within a node's blocks may have been left out. Its unknowns still have the same other nodes as
// neighbours, or else each of their rows adds up to zero over every component on its own.
NodeVotes vote_on_nodes(Device& device, const CsrArrays& rows, IndexReader columns, Count first_row,
                        Count all_rows) {
  const Count samples = divide_up(sampled_nodes * rows.rows, larger<Count>(all_rows, 1));
  const auto vote = [=] HEADRACE_HD(Count item, NodeVotes & votes) {
    const NodeMap nodes = {2 + static_cast<int>(item / samples)};
    const Count first_node = divide_up(first_row, nodes.size);
    const Count own_nodes = nodes.node_of(first_row + rows.rows) - first_node;
    if (own_nodes <= 0 || all_rows % nodes.size != 0) return;
    const Count node = first_node + static_cast<Count>(scramble(item) % own_nodes);
    const Count top = node * nodes.size - first_row;
    const RowTraits first = traits_of(rows, columns, top, node, nodes);
    // A node with no neighbours shows its size only by a full block.
    if (first.has_neighbours_of({}) && rows.length(top) < nodes.size) return;
    bool are_alike = true;
    bool annihilate = first.annihilates_translations;
    for (int i = 1; i < nodes.size && (are_alike || annihilate); ++i) {
      const RowTraits other = traits_of(rows, columns, top + i, node, nodes);
      are_alike &= other.has_neighbours_of(first);
      annihilate &= other.annihilates_translations;
    }
    ++votes.cast[nodes.size];
    votes.in_favour[nodes.size] += are_alike || annihilate ? 1 : 0;
  };
  return reduce<NodeVotes>(device, (NodeVotes::largest_size - 1) * samples, vote);
}

NodeMap find_nodes(Device& device, const CsrArrays& csr) {
  return vote_on_nodes(device, csr, {csr.indices, nullptr}, 0, csr.rows).decide(csr.is_real_form);
}

}  // namespace headrace
