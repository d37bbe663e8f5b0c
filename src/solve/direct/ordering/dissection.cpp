// Nested dissection, a depth at a time: all the connected subgraphs that are left are cut by the same loops.
#include <cmath>

#include "runtime/team.hpp"
#include "solve/direct/ordering/leaves.hpp"
#include "solve/direct/ordering/separators.hpp"
#include "sparse/union_find.hpp"

namespace headrace::direct {
namespace {

// A connected subgraph that some depth has met.
struct Piece {
  // That whose separator cut it off.
  Index parent;
  bool is_leaf;
};

// What is left to cut.
struct Remainder {
  Subgraphs subgraphs;
  // The whole graph's number of each vertex.
  Buffer<Index> vertices;
  // Of each subgraph.
  std::vector<Index> pieces;
};

// A dense row would be in nearly every separator, and hold every subgraph together until it is.
Buffer<Side> set_dense_rows_aside(Device& device, const GraphView graph) {
  const auto most_degree =
      static_cast<Index>(larger(10 * std::sqrt(graph.vertices), 1.0 * most_leaf_vertices));
  Buffer<Side> side_buffer(device, graph.vertices);
  Side* sides = side_buffer.data();
  for_each(device, graph.vertices, [=] HEADRACE_HD(Count v) {
    sides[v] = graph.degrees[v] > most_degree ? Side::separator : Side::left;
  });
  return side_buffer;
}

// The lowest vertex that each is connected to without the separators. Theirs is the count of vertices.
Buffer<std::uint32_t> find_components(Device& device, const Graph& whole, const Side* sides) {
  const GraphView graph = whole.view();
  const Buffer<unsigned> parent_buffer(device, graph.vertices);
  unsigned* parents = parent_buffer.data();
  for_each_team(device, {graph.vertices, whole.slots()}, [=] HEADRACE_HD(Count v, Team team) {
    auto lowest = static_cast<Index>(v);
    const Index* neighbours = graph.neighbours(v);
    for (Index k = team.lane; k < graph.degrees[v] && sides[v] != Side::separator; k += team.size)
      lowest = smaller(lowest, sides[neighbours[k]] != Side::separator ? neighbours[k] : lowest);
    parents[v] = -team.largest(-lowest);
  });
  Buffer<std::uint32_t> root_buffer(device, graph.vertices);
  std::uint32_t* roots = root_buffer.data();
  const auto flatten = [=] HEADRACE_HD(Count v) {
    roots[v] = sides[v] != Side::separator ? find_root(parents, static_cast<unsigned>(v)) : graph.vertices;
  };
  for_each(device, graph.vertices, flatten);
  for_each_team(device, {graph.vertices, whole.slots()}, [=] HEADRACE_HD(Count v, Team team) {
    const Index* neighbours = graph.neighbours(v);
    const std::uint32_t own = roots[v];
    std::uint32_t last = own;
    for (Index k = team.lane; k < graph.degrees[v] && sides[v] != Side::separator; k += team.size) {
      const std::uint32_t other = roots[neighbours[k]];
      if (other >= own || other == last) continue;
      unite(parents, own, other);
      last = other;
    }
  });
  for_each(device, graph.vertices, flatten);
  return root_buffer;
}

struct Component {
  Index size;
  Index subgraph;
};

// Numbers the components in the order of their lowest vertices, in place of those.
std::vector<Component> number_components(Device& device, const Buffer<std::uint32_t>& root_buffer,
                                         const Index* subgraph_of) {
  const auto vertices = static_cast<Index>(root_buffer.size());
  std::uint32_t* roots = root_buffer.data();
  Buffer<Count> number_buffer(device, Count{vertices} + 1);
  Count* numbers = number_buffer.data();
  for_each(device, vertices, [=] HEADRACE_HD(Count v) { numbers[v] = roots[v] == v ? 1 : 0; });
  const auto component_buffer =
      Buffer<Component>::zeros(device, lengths_to_offsets(device, number_buffer) + 1);
  Component* components = component_buffer.data();
  // In runs, since most neighbours add to the same count.
  constexpr Count run = 32;
  for_each(device, divide_up(vertices, run), [=] HEADRACE_HD(Count i) {
    std::uint32_t last = 0;
    Index count = 0;
    for (Count v = i * run; v < smaller<Count>((i + 1) * run, vertices); ++v) {
      const auto own = static_cast<std::uint32_t>(numbers[roots[v]]);
      if (roots[v] == v && subgraph_of != nullptr) components[own].subgraph = subgraph_of[v];
      if (own != last && count > 0) atomic_add(components[last].size, count);
      count = own != last ? 1 : count + 1;
      roots[v] = last = own;
    }
    atomic_add(components[last].size, count);
  });
  std::vector<Component> found = component_buffer.to_host();
  found.pop_back();
  return found;
}

// Takes the separators out of `graph`, and adds the pieces that fall apart. `last` describes that graph, or
// is empty for the whole one. Each vertex's piece is the latest that it was in.
Remainder cut_out(Device& device, const Graph& graph, const Remainder& last, const Side* sides,
                  std::vector<Piece>& pieces, Index* piece_of) {
  Buffer<std::uint32_t> key_buffer = find_components(device, graph, sides);
  const std::vector<Component> components =
      number_components(device, key_buffer, last.subgraphs.subgraph_of.data());
  const auto first_piece = static_cast<Index>(pieces.size());
  Remainder next;
  std::vector<Index> firsts = {0};
  std::vector<Index> subgraph_of_component;
  for (const Component& component : components) {
    const bool is_leaf = component.size <= most_leaf_vertices;
    subgraph_of_component.push_back(is_leaf ? -1 : static_cast<Index>(next.pieces.size()));
    pieces.push_back({last.pieces.empty() ? 0 : last.pieces[component.subgraph], is_leaf});
    if (is_leaf) continue;
    next.pieces.push_back(static_cast<Index>(pieces.size() - 1));
    firsts.push_back(firsts.back() + component.size);
    next.subgraphs.largest = std::max(next.subgraphs.largest, component.size);
  }

  const Buffer<Index> subgraph_buffer = buffer_of(device, subgraph_of_component);
  const Index* subgraphs = subgraph_buffer.data();
  const Index* whole_numbers = last.vertices.data();
  const auto count = static_cast<Index>(next.pieces.size());
  std::uint32_t* keys = key_buffer.data();
  for_each(device, graph.vertices(), [=] HEADRACE_HD(Count v) {
    const bool is_cut = sides[v] == Side::separator;
    if (!is_cut)
      piece_of[whole_numbers != nullptr ? whole_numbers[v] : v] = first_piece + static_cast<Index>(keys[v]);
    keys[v] = is_cut || subgraphs[keys[v]] < 0 ? count : subgraphs[keys[v]];
  });
  if (count == 0) return next;

  const Buffer<Index> order = sort_places(device, key_buffer, count);
  next.subgraphs.graph = subgraph(device, graph.view(), order.data(), firsts.back());
  next.subgraphs.firsts = buffer_of(device, firsts);
  next.subgraphs.subgraph_of = {device, firsts.back()};
  next.vertices = {device, firsts.back()};
  const Index* kept = order.data();
  const std::uint32_t* sorted = key_buffer.data();
  Index* subgraph_of = next.subgraphs.subgraph_of.data();
  Index* vertices = next.vertices.data();
  for_each(device, firsts.back(), [=] HEADRACE_HD(Count i) {
    subgraph_of[i] = static_cast<Index>(sorted[i]);
    vertices[i] = whole_numbers != nullptr ? whole_numbers[kept[i]] : kept[i];
  });
  return next;
}

// The leaves' vertices are the first nodes, and the separators follow from the deepest up.
EliminationTree tree_of(Device& device, const Graph& graph, const std::vector<Piece>& pieces,
                        const Index* piece_of) {
  const auto leaves = static_cast<Index>(std::ranges::count(pieces, true, &Piece::is_leaf));
  const auto count = static_cast<Index>(pieces.size());
  std::vector<Index> ranks(count);
  for (Index piece = 0, leaf = 0, separator = count; piece < count; ++piece)
    ranks[piece] = pieces[piece].is_leaf ? leaf++ : --separator;
  const Buffer<Index> rank_buffer = buffer_of(device, ranks);
  const Index* rank_of = rank_buffer.data();
  Buffer<std::uint32_t> key_buffer(device, graph.vertices());
  std::uint32_t* keys = key_buffer.data();
  for_each(device, graph.vertices(), [=] HEADRACE_HD(Count v) { keys[v] = rank_of[piece_of[v]]; });
  const Buffer<Index> member_buffer = sort_places(device, key_buffer, count);
  const Buffer<Index> firsts = first_places(device, key_buffer, leaves);
  const Index in_leaves = read_value(device, firsts.data() + leaves);

  const Index shift = in_leaves - leaves;
  std::vector<Index> parents(count, TreeNode::none);
  for (Index piece = 1; piece < count; ++piece) parents[ranks[piece]] = ranks[pieces[piece].parent] + shift;
  const Buffer<Index> parent_buffer = buffer_of(device, parents);
  const Buffer<TreeNode> node_buffer(device, count + shift);
  Buffer<Index> node_of_vertex(device, graph.vertices());
  const Index* parent_of = parent_buffer.data();
  const Index* members = member_buffer.data();
  const Index* weights = graph.weights.data();
  const std::uint32_t* sorted = key_buffer.data();
  TreeNode* nodes = node_buffer.data();
  Index* node_of = node_of_vertex.data();
  order_leaves(device, graph, {leaves, firsts.data(), members, parent_of}, in_leaves, nodes, node_of);
  for_each(device, count - leaves,
           [=] HEADRACE_HD(Count i) { nodes[in_leaves + i] = {parent_of[leaves + i], 0, TreeNode::none}; });
  for_each(device, graph.vertices() - in_leaves, [=] HEADRACE_HD(Count i) {
    const Index vertex = members[in_leaves + i];
    node_of[vertex] = static_cast<Index>(sorted[in_leaves + i]) + shift;
    atomic_add(nodes[node_of[vertex]].weight, weights[vertex]);
  });
  return {node_buffer.to_host(), std::move(node_of_vertex)};
}

}  // namespace

EliminationTree order_by_dissection(Device& device, const Graph& graph, Merging merging) {
  std::vector<Piece> pieces = {{TreeNode::none, false}};
  const auto piece_of = Buffer<Index>::zeros(device, graph.vertices());
  Remainder left =
      cut_out(device, graph, {}, set_dense_rows_aside(device, graph.view()).data(), pieces, piece_of.data());
  for (std::uint32_t depth = 0; !left.pieces.empty(); ++depth) {
    const Buffer<Side> sides = find_separators(device, left.subgraphs, depth, merging);
    left = cut_out(device, left.subgraphs.graph, left, sides.data(), pieces, piece_of.data());
  }
  return tree_of(device, graph, pieces, piece_of.data());
}

}  // namespace headrace::direct
