// Orders the small subgraphs that nested dissection leaves, each by the least fill.
#pragma once

#include "solve/direct/ordering/elimination_tree.hpp"

namespace headrace::direct {

inline constexpr int most_leaf_vertices = 128;

// Leaf i has the vertices from firsts[i] to firsts[i + 1] of `members`, and gets the nodes with those
// numbers.
struct Leaves {
  Index count;
  const Index* firsts;
  const Index* members;
  // The node of the separator that cut each off.
  const Index* parents;
};

// Fills the nodes, and the members' places in `node_of_vertex`.
void order_leaves(Device& device, const Graph& graph, const Leaves& leaves, Index vertices, TreeNode* nodes,
                  Index* node_of_vertex);

}  // namespace headrace::direct
