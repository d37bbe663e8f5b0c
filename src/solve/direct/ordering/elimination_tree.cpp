#include "solve/direct/ordering/elimination_tree.hpp"

namespace headrace::direct {
namespace {

// Of storing a zero and substituting through it, and of multiplying it for each row of its front.
constexpr double zero_nanoseconds = 4;
constexpr double product_nanoseconds = 0.04;
// Of a front, and of each entry in the square of its boundary.
constexpr double front_nanoseconds = 300;
constexpr double handover_nanoseconds = 0.4;
// Whatever they would save, a front has no more zeros than this.
constexpr double free_zeros = 24;
constexpr double most_zero_share = 0.2;

// Nodes that share a front.
struct Supernode {
  Count pivots;
  Count below;
  Count zeros = 0;

  // Takes a child's columns where the zeros that this stores cost less than a front of its own.
  bool absorb(const Supernode& child) {
    const Count side = pivots + below;
    const Count added = child.pivots * std::max<Count>(side - child.below, 0);
    const Supernode both = {pivots + child.pivots, below, zeros + child.zeros + added};
    const auto entries = static_cast<double>(both.pivots * (both.pivots + 1 + 2 * below)) / 2;
    const double cost =
        static_cast<double>(added) * (zero_nanoseconds + product_nanoseconds * static_cast<double>(side));
    const double gain =
        front_nanoseconds + handover_nanoseconds * static_cast<double>(child.below * child.below);
    if (added > 0 &&
        (cost > gain || static_cast<double>(both.zeros) > free_zeros + most_zero_share * entries))
      return false;
    *this = both;
    return true;
  }
};

// Whether each node is in its parent's front.
std::vector<bool> amalgamate(std::span<const TreeNode> nodes) {
  const auto count = static_cast<Index>(nodes.size());
  std::vector<bool> is_absorbed(count);
  std::vector<Supernode> supernodes(count);
  // Each list of children starts with the one that has most rows below it, which adds the fewest zeros.
  std::vector<Index> first_children(count, TreeNode::none);
  std::vector<Index> siblings(count, TreeNode::none);
  for (Index i = 0; i < count; ++i) {
    const TreeNode& node = nodes[i];
    supernodes[i] = {node.weight, node.below};
    for (Index child = first_children[i]; child != TreeNode::none; child = siblings[child])
      is_absorbed[child] = supernodes[i].absorb(supernodes[child]);
    if (node.parent == TreeNode::none || nodes[node.parent].below == TreeNode::none) continue;
    Index& first = first_children[node.parent];
    Index& link = first == TreeNode::none || nodes[first].below <= node.below ? first : siblings[first];
    siblings[i] = std::exchange(link, i);
  }
  return is_absorbed;
}

}  // namespace

std::vector<Index> postorder_of(std::span<const Index> parents) {
  const auto count = static_cast<Index>(parents.size());
  std::vector<Index> sizes(count, 1);
  for (Index i = 0; i < count; ++i) {
    if (parents[i] != TreeNode::none) sizes[parents[i]] += sizes[i];
  }
  // From the roots down, each subtree takes the end of the room that its parent has left.
  std::vector<Index> places(count);
  std::vector<Index> ends(count);
  for (Index i = count - 1, roots_end = count; i >= 0; --i) {
    Index& end = parents[i] != TreeNode::none ? ends[parents[i]] : roots_end;
    places[i] = ends[i] = end - 1;
    end -= sizes[i];
  }
  return places;
}

Supernodes find_supernodes(std::span<const TreeNode> nodes) {
  const std::vector<bool> is_absorbed = amalgamate(nodes);
  const auto count = static_cast<Index>(nodes.size());
  const auto starts_front = [&](Index i) { return !is_absorbed[i] && nodes[i].weight > 0; };
  Index fronts = 0;
  for (Index i = 0; i < count; ++i) fronts += starts_front(i) ? 1 : 0;

  // An empty node hands its children to the front above it.
  std::vector<Index> front_of(count);
  std::vector<Index> parents(fronts);
  for (Index i = count - 1, next = fronts; i >= 0; --i) {
    front_of[i] = nodes[i].parent != TreeNode::none ? front_of[nodes[i].parent] : TreeNode::none;
    if (!starts_front(i)) continue;
    parents[--next] = front_of[i];
    front_of[i] = next;
  }
  const std::vector<Index> places = postorder_of(parents);
  const auto renumbered = [&](Index front) { return front != TreeNode::none ? places[front] : front; };
  Supernodes result = {std::move(front_of), std::vector<Index>(fronts)};
  for (Index& front : result.front_of_node) front = renumbered(front);
  for (Index front = 0; front < fronts; ++front) result.parents[places[front]] = renumbered(parents[front]);
  return result;
}

}  // namespace headrace::direct
