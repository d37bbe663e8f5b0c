// Eigen's approximate minimum degree, and the elimination tree and column counts of its order.
#include <numeric>

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>

#include "solve/direct/ordering/elimination_tree.hpp"

namespace headrace::direct {
namespace {

constexpr Index no_node = TreeNode::none;

struct HostGraph {
  std::vector<Count> starts;
  std::vector<Index> degrees;
  std::vector<Index> targets;

  Index vertices() const { return static_cast<Index>(degrees.size()); }
  std::span<const Index> neighbours(Index vertex) const {
    return std::span(targets).subspan(starts[vertex], degrees[vertex]);
  }
};

std::vector<Index> inverse_of(std::span<const Index> order) {
  std::vector<Index> inverse(order.size());
  for (Index i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

std::vector<Index> minimum_degree_order(const HostGraph& graph) {
  const Index n = graph.vertices();
  Eigen::SparseMatrix<bool, Eigen::ColMajor, Index> pattern(n, n);
  pattern.resizeNonZeros(std::accumulate(graph.degrees.begin(), graph.degrees.end(), Count{n}));
  Index* next = pattern.innerIndexPtr();
  for (Index vertex = 0; vertex < n; ++vertex) {
    // It takes a row with no diagonal entry for a dense one.
    *next++ = vertex;
    next = std::ranges::copy(graph.neighbours(vertex), next).out;
    pattern.outerIndexPtr()[vertex + 1] = static_cast<Index>(next - pattern.innerIndexPtr());
  }
  // Its public form would first make the pattern symmetric, which takes half as long again.
  Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, Index> order;
  Eigen::internal::minimum_degree_ordering(pattern, order);
  return {order.indices().begin(), order.indices().end()};
}

// By Liu's method, in the new numbers.
std::vector<Index> find_parents(const HostGraph& graph, std::span<const Index> order) {
  const std::vector<Index> place_of = inverse_of(order);
  std::vector<Index> parents(order.size(), no_node);
  std::vector<Index> shortcuts(order.size(), no_node);
  for (Index i = 0; i < std::ssize(order); ++i) {
    for (const Index other : graph.neighbours(order[i])) {
      for (Index j = place_of[other]; j < i;) {
        const Index above = std::exchange(shortcuts[j], i);
        if (above == no_node) parents[j] = i;
        j = above == no_node ? i : above;
      }
    }
  }
  return parents;
}

// After Gilbert, Ng and Peyton. A row's columns are a subtree. It adds its weight at each of its entries, and
// takes it off again where two of their paths join, and at its own column. The nodes are in postorder.
void count_below(const HostGraph& graph, std::span<const Index> order, std::span<const Index> place_of,
                 std::vector<TreeNode>& nodes) {
  const Index n = graph.vertices();
  std::vector<Count> sums(n);
  std::vector<Index> last_columns(n, no_node);
  std::vector<Index> shortcuts(n);
  std::iota(shortcuts.begin(), shortcuts.end(), 0);
  const auto lowest_open_ancestor = [&](Index node) {
    while (shortcuts[node] != node) node = shortcuts[node] = shortcuts[shortcuts[node]];
    return node;
  };
  for (Index column = 0; column < n; ++column) {
    for (const Index other : graph.neighbours(order[column])) {
      const Index row = place_of[other];
      if (row < column) continue;
      const Index last = std::exchange(last_columns[row], column);
      sums[column] += nodes[row].weight;
      sums[last == no_node ? row : lowest_open_ancestor(last)] -= nodes[row].weight;
    }
    nodes[column].below = static_cast<Index>(sums[column]);
    if (nodes[column].parent == no_node) continue;
    shortcuts[column] = nodes[column].parent;
    sums[nodes[column].parent] += sums[column];
  }
}

}  // namespace

EliminationTree order_by_minimum_degree(Device& device, const Graph& graph) {
  const HostGraph host = {graph.starts.to_host(), graph.degrees.to_host(), graph.targets.to_host()};
  const std::vector<Index> weights = graph.weights.to_host();
  const std::vector<Index> first_order = minimum_degree_order(host);
  const std::vector<Index> parents = find_parents(host, first_order);
  const std::vector<Index> renumbered = postorder_of(parents);

  std::vector<TreeNode> nodes(host.vertices());
  std::vector<Index> order(host.vertices());
  for (Index i = 0; i < host.vertices(); ++i) {
    order[renumbered[i]] = first_order[i];
    nodes[renumbered[i]] = {parents[i] == no_node ? no_node : renumbered[parents[i]],
                            weights[first_order[i]]};
  }
  const std::vector<Index> place_of = inverse_of(order);
  count_below(host, order, place_of, nodes);
  return {std::move(nodes), buffer_of(device, place_of)};
}

}  // namespace headrace::direct
