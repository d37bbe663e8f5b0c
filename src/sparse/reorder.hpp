// Orderings that bring a row's reads of x closer together. Each takes a few passes over the pattern, since
// its cost counts towards the time to solution, and gives the same result on every device.
#pragma once

#include "sparse/node_pattern.hpp"

namespace headrace {

struct NodeOrder {
  Buffer<Index> old_of_new;
  Buffer<Index> new_of_old;

  NodePattern applied_to(const NodePattern& pattern) const {
    return {pattern.csr, pattern.block, old_of_new.data(), new_of_old.data()};
  }
};

// For meshes: small clusters of neighbours, grouped into large ones.
NodeOrder order_by_clusters(Device& device, const NodePattern& pattern);

// For graphs with hubs, which have no clusters: longest rows first. The most read values of x then share
// cache lines, and the rows of a slice have one length.
NodeOrder order_by_degree(Device& device, const NodePattern& pattern, Count longest_row);

// `user_rows` is a RowOrder's.
HEADRACE_HD inline Count user_row(const Index* user_rows, Count row) {
  return user_rows != nullptr ? user_rows[row] : row;
}

// The order of a layout's rows and columns. Empty where it is the user's.
class RowOrder {
 public:
  RowOrder() = default;
  static RowOrder of(Device& device, const NodePattern& pattern);

  bool is_identity() const { return user_rows_.empty(); }
  // For each of the layout's rows, the user's; null for the identity.
  const Index* user_rows() const { return user_rows_.data(); }

  std::vector<Index> to_host() const { return user_rows_.to_host(); }
  // The same order for nodes of `block` rows, which it must keep together. Empty for the identity.
  NodeOrder by_nodes(Device& device, int block) const;

  // Between vectors in device memory that do not overlap. Not for the identity.
  void from_user(Device& device, const double* user, double* own) const;
  void to_user(Device& device, const double* own, double* user) const;

 private:
  Buffer<Index> user_rows_;
};

}  // namespace headrace
