// What an ordering gives: a tree of groups of vertices, in which every edge of the graph stays within a group
// or joins one to its ancestor. Any order that takes children before their parents has the same fill.
#pragma once

#include <vector>

#include "solve/direct/ordering/coarsening.hpp"

namespace headrace::direct {

struct TreeNode {
  static constexpr Index none = -1;

  // It comes later.
  Index parent;
  // Of its vertices together.
  Index weight;
  // About how many rows its columns have below them; `none` for a group that is to stay as it is.
  Index below;
};

struct EliminationTree {
  // A node may have no vertex.
  std::vector<TreeNode> nodes;
  Buffer<Index> node_of_vertex;
};

// On the device, by separators. It suits meshes, and all large graphs.
EliminationTree order_by_dissection(Device& device, const Graph& graph, Merging merging);

// On one thread of the host. It is quicker for small graphs, and fills less on some irregular ones.
EliminationTree order_by_minimum_degree(Device& device, const Graph& graph);

// The new number of each node, such that every subtree is a range. Parents come after their children.
std::vector<Index> postorder_of(std::span<const Index> parents);

// The tree's nodes, grouped into fronts that are numbered in postorder.
struct Supernodes {
  std::vector<Index> front_of_node;
  std::vector<Index> parents;
};
Supernodes find_supernodes(std::span<const TreeNode> nodes);

}  // namespace headrace::direct
