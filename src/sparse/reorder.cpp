#include "sparse/reorder.hpp"

#include <bit>

#include "runtime/parallel.hpp"

namespace headrace {
namespace {

struct ClusterShape {
  // One node in this many, a power of two, seeds a cluster.
  std::uint64_t nodes;
  // Enough to cover a two-dimensional mesh. Nodes still unreached after them stand alone.
  int max_rounds;
};

// A small cluster is what a few warps read at once, and a large one a few pages of the layout.
constexpr ClusterShape small_clusters = {64, 32};
constexpr ClusterShape large_clusters = {8192, 192};
constexpr int rounds_between_looks = 8;
// A longer row is a constraint or a hub, and says nothing of who is near whom.
constexpr Index longest_row_followed = 256;

// A node's distance from its seed, above the seed. The lowest claim wins, so the outcome is free of timing.
constexpr std::uint64_t unclaimed = ~std::uint64_t{0};

HEADRACE_HD Index seed_of(const std::uint64_t* claims, Count node) {
  return static_cast<Index>(claims[node] == unclaimed ? node : claims[node] & 0xffffffff);
}

// A breadth-first search from all seeds at once.
Buffer<std::uint64_t> grow_clusters(Device& device, const NodePattern& pattern, ClusterShape shape) {
  Buffer<std::uint64_t> claim_buffer(device, pattern.nodes());
  std::uint64_t* claims = claim_buffer.data();
  for_each(device, pattern.nodes(), [=] HEADRACE_HD(Count node) {
    claims[node] = (scramble(node) & (shape.nodes - 1)) == 0 ? node : unclaimed;
  });

  for (std::uint64_t round = 0; round < static_cast<std::uint64_t>(shape.max_rounds); ++round) {
    for_each(device, pattern.nodes(), [=] HEADRACE_HD(Count node) {
      const std::uint64_t claim = atomic_read(claims[node]);
      if (claim >> 32 != round) return;
      const NodePattern::Row row = pattern.row(node);
      if (row.length > longest_row_followed) return;
      for (Index k = 0; k < row.length; ++k) {
        atomic_lower(claims[pattern.column(row, k)], claim + (std::uint64_t{1} << 32));
      }
    });
    if ((round + 1) % rounds_between_looks != 0) continue;
    const auto frontier =
        reduce<FirstSeen>(device, pattern.nodes(), [=] HEADRACE_HD(Count node, FirstSeen & total) {
          if (claims[node] >> 32 == round + 1) total.add(node);
        });
    if (!frontier) break;
  }
  return claim_buffer;
}

NodeOrder order_by_keys(Device& device, Buffer<std::uint64_t> keys, int key_bits) {
  Buffer<Count> nodes(device, keys.size());
  auto* unsorted = nodes.data();
  for_each(device, nodes.size(), [=] HEADRACE_HD(Count node) { unsorted[node] = node; });
  sort_by_key(device, keys, nodes, key_bits);

  NodeOrder order = {{device, nodes.size()}, {device, nodes.size()}};
  const auto* sorted = nodes.data();
  auto* old_of_new = order.old_of_new.data();
  auto* new_of_old = order.new_of_old.data();
  for_each(device, nodes.size(), [=] HEADRACE_HD(Count i) {
    old_of_new[i] = static_cast<Index>(sorted[i]);
    new_of_old[sorted[i]] = static_cast<Index>(i);
  });
  return order;
}

}  // namespace

NodeOrder order_by_clusters(Device& device, const NodePattern& pattern) {
  const Buffer<std::uint64_t> small = grow_clusters(device, pattern, small_clusters);
  const Buffer<std::uint64_t> large = grow_clusters(device, pattern, large_clusters);
  const int node_bits = std::bit_width(static_cast<unsigned>(pattern.nodes()));
  Buffer<std::uint64_t> keys(device, pattern.nodes());
  const auto* near = small.data();
  const auto* far = large.data();
  auto* to = keys.data();
  for_each(device, keys.size(), [=] HEADRACE_HD(Count node) {
    // A small cluster goes whole to the large one that holds its seed.
    const Index seed = seed_of(near, node);
    to[node] = static_cast<std::uint64_t>(seed_of(far, seed)) << node_bits | seed;
  });
  return order_by_keys(device, std::move(keys), 2 * node_bits);
}

NodeOrder order_by_degree(Device& device, const NodePattern& pattern, Count longest_row) {
  Buffer<std::uint64_t> keys(device, pattern.nodes());
  auto* to = keys.data();
  for_each(device, keys.size(),
           [=] HEADRACE_HD(Count node) { to[node] = longest_row - pattern.row(node).length; });
  return order_by_keys(device, std::move(keys), std::bit_width(static_cast<std::uint64_t>(longest_row)));
}

RowOrder RowOrder::of(Device& device, const NodePattern& pattern) {
  RowOrder order;
  if (pattern.old_of_new == nullptr) return order;
  order.user_rows_ = {device, pattern.csr.rows};
  auto* to = order.user_rows_.data();
  for_each(device, pattern.csr.rows,
           [=] HEADRACE_HD(Count row) { to[row] = pattern.old_row(static_cast<Index>(row)); });
  return order;
}

NodeOrder RowOrder::by_nodes(Device& device, int block) const {
  const Count nodes = user_rows_.size() / block;
  NodeOrder order = {{device, nodes}, {device, nodes}};
  const auto* rows = user_rows();
  auto* old_of_new = order.old_of_new.data();
  auto* new_of_old = order.new_of_old.data();
  for_each(device, nodes, [=] HEADRACE_HD(Count node) {
    old_of_new[node] = rows[node * block] / block;
    new_of_old[old_of_new[node]] = static_cast<Index>(node);
  });
  return order;
}

void RowOrder::from_user(Device& device, const double* user, double* own) const {
  const auto* rows = user_rows();
  for_each(device, user_rows_.size(), [=] HEADRACE_HD(Count i) { own[i] = user[rows[i]]; });
}

void RowOrder::to_user(Device& device, const double* own, double* user) const {
  const auto* rows = user_rows();
  for_each(device, user_rows_.size(), [=] HEADRACE_HD(Count i) { user[rows[i]] = own[i]; });
}

}  // namespace headrace
