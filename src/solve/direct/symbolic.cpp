#include "solve/direct/symbolic.hpp"

#include <bit>

#include "sparse/row_work.hpp"

namespace headrace::direct {
namespace {

int bits_for(Count limit) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(limit))); }

// For each vertex by its place in the order, the earlier fronts that have an edge to it, rising.
struct Arrivals {
  Buffer<std::uint32_t> places;
  Buffer<Index> fronts;
};

Arrivals find_arrivals(Device& device, const Graph& whole, const VertexStructure& structure) {
  const GraphView graph = whole.view();
  const Index* order = structure.order.data();
  const Index* front_of = structure.front_of_vertex.data();
  const Buffer<Index> place_buffer(device, graph.vertices);
  Index* place_of = place_buffer.data();
  for_each(device, graph.vertices, [=] HEADRACE_HD(Count i) { place_of[order[i]] = static_cast<Index>(i); });

  Arrivals arrivals;
  Buffer<Count> start_buffer(device, Count{graph.vertices} + 1);
  Count* starts = start_buffer.data();
  const TeamWork work =
      work_by_rows(device, {.rows = graph.vertices, .entries = whole.slots(), .offsets = graph.starts}, 2);
  // Once to count, and once to fill.
  for (const bool fills : {false, true}) {
    if (fills) {
      arrivals.places = {device, lengths_to_offsets(device, start_buffer)};
      arrivals.fronts = {device, arrivals.places.size()};
    }
    std::uint32_t* places = arrivals.places.data();
    Index* fronts = arrivals.fronts.data();
    for_each_team(device, work, [=] HEADRACE_HD(Count i, Team team) {
      const Index vertex = order[i];
      const Index degree = graph.degrees[vertex];
      Count next = fills ? starts[i] : 0;
      for (Index first = 0; first < degree; first += team.size) {
        const Index other = first + team.lane < degree ? graph.neighbours(vertex)[first + team.lane] : vertex;
        const bool is_later = front_of[other] > front_of[vertex];
        const Count at = team.take_places(is_later ? 1 : 0, next);
        if (!fills || !is_later) continue;
        places[at] = place_of[other];
        fronts[at] = front_of[vertex];
      }
      if (!fills && team.leads()) starts[i] = next;
    });
  }
  sort_by_key(device, arrivals.places, arrivals.fronts, bits_for(graph.vertices));
  return arrivals;
}

// A vertex is in the boundary of every front on the paths from its arrivals up to its own. Each path stops
// where the next one covers it, which in postorder is at the first front that is not before the next's start.
void find_boundaries(Device& device, const Graph& graph, const Index* parents, VertexStructure& structure) {
  const Arrivals arrivals = find_arrivals(device, graph, structure);
  const Count count = arrivals.places.size();
  const std::uint32_t* places = arrivals.places.data();
  const Index* starts = arrivals.fronts.data();
  const Index* order = structure.order.data();
  const Index* front_of = structure.front_of_vertex.data();
  Buffer<Count> offset_buffer(device, count + 1);
  Count* offsets = offset_buffer.data();
  for (const bool fills : {false, true}) {
    if (fills) {
      structure.boundaries = {device, lengths_to_offsets(device, offset_buffer)};
      structure.boundary_fronts = {device, structure.boundaries.size()};
    }
    Index* vertices = structure.boundaries.data();
    std::uint32_t* fronts = structure.boundary_fronts.data();
    for_each(device, count, [=] HEADRACE_HD(Count i) {
      const Index end =
          i + 1 < count && places[i + 1] == places[i] ? starts[i + 1] : front_of[order[places[i]]];
      Count next = fills ? offsets[i] : 0;
      for (Index front = starts[i]; front < end; front = parents[front], ++next) {
        if (!fills) continue;
        vertices[next] = static_cast<Index>(places[i]);
        fronts[next] = front;
      }
      if (!fills) offsets[i] = next;
    });
  }
  sort_by_key(device, structure.boundary_fronts, structure.boundaries, bits_for(structure.tree.size()));
}

// The sums of the weights before each of the places in the order; of all places in turn where `places` is
// null.
Buffer<Count> sum_weights(Device& device, const Index* weights, const Index* order, const Index* places,
                          Count count) {
  Buffer<Count> sum_buffer(device, count + 1);
  Count* sums = sum_buffer.data();
  for_each(device, count,
           [=] HEADRACE_HD(Count i) { sums[i] = weights[order[places != nullptr ? places[i] : i]]; });
  lengths_to_offsets(device, sum_buffer);
  return sum_buffer;
}

// For each front and then for all, the sum at the first of the sorted keys that is its own.
template <class T>
std::vector<T> sums_by_front(Device& device, const Buffer<std::uint32_t>& key_buffer, const Count* sums,
                             Index fronts) {
  const Buffer<T> result_buffer(device, Count{fronts} + 1);
  T* results = result_buffer.data();
  const std::uint32_t* keys = key_buffer.data();
  const Count count = key_buffer.size();
  for_each(device, result_buffer.size(), [=] HEADRACE_HD(Count front) {
    results[front] = static_cast<T>(sums[first_where(0, count, [&](Count i) { return keys[i] >= front; })]);
  });
  return result_buffer.to_host();
}

void number_rows(Device& device, const MergedRows& merged, const Buffer<Index>& order_buffer,
                 Symbolic& symbolic) {
  const Count rows = merged.vertex_of_row.size();
  const Buffer<Index> place_buffer(device, order_buffer.size());
  Index* place_of = place_buffer.data();
  const Index* order = order_buffer.data();
  for_each(device, order_buffer.size(),
           [=] HEADRACE_HD(Count i) { place_of[order[i]] = static_cast<Index>(i); });
  Buffer<std::uint32_t> key_buffer(device, rows);
  std::uint32_t* keys = key_buffer.data();
  const Index* vertex_of = merged.vertex_of_row.data();
  for_each(device, rows, [=] HEADRACE_HD(Count row) { keys[row] = place_of[vertex_of[row]]; });
  symbolic.old_of_new = sort_places(device, key_buffer, order_buffer.size());
  symbolic.new_of_old = {device, rows};
  const Index* old_of_new = symbolic.old_of_new.data();
  Index* new_of_old = symbolic.new_of_old.data();
  for_each(device, rows, [=] HEADRACE_HD(Count i) { new_of_old[old_of_new[i]] = static_cast<Index>(i); });
}

}  // namespace

FactorSize FactorSize::of_front(Count pivots, Count boundary) {
  const auto k = static_cast<double>(pivots);
  const auto r = static_cast<double>(boundary);
  return {pivots * (pivots + 1) / 2 + pivots * boundary, k * (k * k / 3 + r * (k + r)) / 2, r * (r + 1) / 2};
}

void FactorSize::operator+=(const FactorSize& other) {
  entries += other.entries;
  multiplications += other.multiplications;
  contributions += other.contributions;
}

VertexStructure find_structure(Device& device, const Graph& graph, const EliminationTree& ordering) {
  Supernodes supernodes = find_supernodes(ordering.nodes);
  VertexStructure structure;
  FrontTree& tree = structure.tree;
  tree.parents = std::move(supernodes.parents);
  structure.front_of_vertex = {device, graph.vertices()};
  Buffer<std::uint32_t> key_buffer(device, graph.vertices());
  const Buffer<Index> front_buffer = buffer_of(device, supernodes.front_of_node);
  const Index* front_of_node = front_buffer.data();
  const Index* node_of = ordering.node_of_vertex.data();
  Index* front_of = structure.front_of_vertex.data();
  std::uint32_t* keys = key_buffer.data();
  for_each(device, graph.vertices(),
           [=] HEADRACE_HD(Count v) { keys[v] = front_of[v] = front_of_node[node_of[v]]; });
  structure.order = sort_places(device, key_buffer, tree.size());
  find_boundaries(device, graph, buffer_of(device, tree.parents).data(), structure);

  const Index* weights = graph.weights.data();
  const Index* order = structure.order.data();
  tree.first_pivots = sums_by_front<Index>(
      device, key_buffer, sum_weights(device, weights, order, nullptr, graph.vertices()).data(), tree.size());
  structure.boundary_places =
      sum_weights(device, weights, order, structure.boundaries.data(), structure.boundaries.size());
  tree.boundary_starts =
      sums_by_front<Count>(device, structure.boundary_fronts, structure.boundary_places.data(), tree.size());
  for (Index front = 0; front < tree.size(); ++front)
    structure.size += FactorSize::of_front(tree.pivots(front), tree.boundary(front));
  return structure;
}

Symbolic expand_to_rows(Device& device, const MergedRows& merged, VertexStructure structure) {
  Symbolic symbolic = {std::move(structure.tree), structure.size};
  number_rows(device, merged, structure.order, symbolic);
  const FrontTree& tree = symbolic.tree;
  symbolic.boundaries = {device, tree.boundary_starts.back()};
  symbolic.places = {device, tree.boundary_starts.back()};

  const Buffer<Count> first_row_buffer = sum_weights(device, merged.graph.weights.data(),
                                                     structure.order.data(), nullptr, structure.order.size());
  const Count* first_rows = first_row_buffer.data();
  const Index* vertices = structure.boundaries.data();
  const Count* starts = structure.boundary_places.data();
  Index* rows = symbolic.boundaries.data();
  for_each(device, structure.boundaries.size(), [=] HEADRACE_HD(Count i) {
    for (Count at = starts[i]; at < starts[i + 1]; ++at)
      rows[at] = static_cast<Index>(first_rows[vertices[i]] + at - starts[i]);
  });

  const Buffer<Index> parent_buffer = buffer_of(device, tree.parents);
  const Buffer<Index> pivot_buffer = buffer_of(device, tree.first_pivots);
  const Buffer<Count> boundary_buffer = buffer_of(device, tree.boundary_starts);
  const Index* parents = parent_buffer.data();
  const Index* first_pivots = pivot_buffer.data();
  const Count* boundary_starts = boundary_buffer.data();
  const std::uint32_t* fronts = structure.boundary_fronts.data();
  Index* places = symbolic.places.data();
  for_each(device, structure.boundaries.size(), [=] HEADRACE_HD(Count i) {
    const Index parent = parents[fronts[i]];
    const Index row = rows[starts[i]];
    Count place = row - first_pivots[parent];
    if (row >= first_pivots[parent + 1]) {
      const Count first = boundary_starts[parent];
      place = first_where(first, boundary_starts[parent + 1], [&](Count at) { return rows[at] >= row; }) -
              first + first_pivots[parent + 1] - first_pivots[parent];
    }
    for (Count at = starts[i]; at < starts[i + 1]; ++at) places[at] = static_cast<Index>(place++);
  });
  return symbolic;
}

}  // namespace headrace::direct
