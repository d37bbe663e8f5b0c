// A matrix seen by nodes. Where every `block` unknowns in a row belong to one mesh node, the matrix consists
// of dense block x block pieces and needs one index for each. The view can also renumber the nodes, so that a
// layout is built in a new order with no reordered copy in between.
#pragma once

#include <string>
#include <type_traits>

#include "sparse/block_form.hpp"
#include "sparse/nodes.hpp"

namespace headrace {

// Larger nodes are seen as several of 2 or 3 unknowns.
inline constexpr int max_node_block = 3;

struct NodePattern {
  CsrArrays csr;
  int block = 1;
  // Both null, or inverse permutations of a square matrix's nodes.
  const Index* old_of_new = nullptr;
  const Index* new_of_old = nullptr;

  // One node's blocks, in the order of their old columns.
  struct Row {
    Count first;
    Index length;
  };

  HEADRACE_HD Index nodes() const { return node_of(csr.rows); }
  HEADRACE_HD Index column_nodes() const { return node_of(csr.columns); }
  Count blocks() const { return csr.entries / (block * block); }

  HEADRACE_HD Row row(Count node) const {
    const Count top = (old_of_new != nullptr ? old_of_new[node] : node) * block;
    return {csr.offsets[top], node_of(static_cast<Index>(csr.length(top)))};
  }

  HEADRACE_HD Index column(const Row& row, Count k) const {
    const Index node = node_of(csr.indices[row.first + k * block]);
    return new_of_old != nullptr ? new_of_old[node] : node;
  }

  // Which of a renumbered node's blocks is on the diagonal, or would be; at most the row's length.
  HEADRACE_HD int diagonal_of(const Row& row, Count node) const {
    const Index first_column = old_of_new[node] * block;
    return static_cast<int>(first_where(
        0, row.length, [&](Count k) { return csr.indices[row.first + k * block] >= first_column; }));
  }

  // How many values a layout keeps of a block, and each of those for the row's k-th.
  HEADRACE_HD int stored() const { return stored_values(block, csr.is_real_form); }
  HEADRACE_HD double value(const Row& row, Count k, int e) const {
    const int i = csr.is_real_form ? e : node_of(e);
    const int j = csr.is_real_form ? 0 : e - i * block;
    return csr.values[row.first + (Count{i} * row.length + k) * block + j];
  }

  // Between the two numberings, for single unknowns.
  HEADRACE_HD Index old_row(Index row) const { return renumber(old_of_new, row); }
  HEADRACE_HD Index new_column(Index column) const { return renumber(new_of_old, column); }

  // Spelt out, since dividing by a constant is many times cheaper.
  HEADRACE_HD Index node_of(Index unknown) const {
    static_assert(max_node_block == 3);
    if (block == 1) return unknown;
    return block == 2 ? unknown / 2 : unknown / 3;
  }

 private:
  HEADRACE_HD Index renumber(const Index* nodes, Index unknown) const {
    if (nodes == nullptr) return unknown;
    const Index node = node_of(unknown);
    return (nodes[node] - node) * block + unknown;
  }
};

// A loop over nodes in which several threads of a GPU share each node. With a thread to each, the rows that a
// multiprocessor has half read would not fit in its cache.
class SharedNodes {
 public:
  struct Share {
    Count node;
    int part;
  };

  SharedNodes(const Device& device, const NodePattern& pattern) {
    const Count values_per_node = pattern.csr.entries / larger(pattern.nodes(), 1);
    while (device.is_gpu() && parts() < 8 && parts() * 8 < values_per_node + 1) ++part_bits_;
  }

  HEADRACE_HD int parts() const { return 1 << part_bits_; }
  // For a multiple of 32 nodes.
  Count threads(Count nodes) const { return nodes << part_bits_; }
  // A warp has the same part of 32 nodes in a row.
  HEADRACE_HD Share share_of(Count thread) const {
    const Count warp = thread / 32;
    return {(warp >> part_bits_) * 32 + thread % 32, static_cast<int>(warp) & (parts() - 1)};
  }

 private:
  int part_bits_ = 0;
};

// With the largest block that divides the nodes, and that the matrix has stored in full throughout.
NodePattern find_dense_blocks(Device& device, const CsrArrays& csr, NodeMap nodes);

// To append to a layout's detail.
std::string describe_node_block(int block, bool is_complex);

}  // namespace headrace
