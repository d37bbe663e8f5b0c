// The graph that an ordering works on. All its numbers are integers, and nothing depends on the order within
// a vertex's list of neighbours, so every device finds the same ordering. Files that use it are PORTABLE.
#pragma once

#include "sparse/device_csr.hpp"

namespace headrace::direct {

struct GraphView {
  Index vertices;
  const Count* starts;
  const Index* degrees;
  const Index* targets;
  // How many edges of the finest graph each stands for; null for one.
  const Index* strengths;
  // How many unknowns a vertex stands for.
  const Index* weights;

  HEADRACE_HD const Index* neighbours(Count vertex) const { return targets + starts[vertex]; }
  HEADRACE_HD Index strength(Count slot) const { return strengths != nullptr ? strengths[slot] : 1; }
};

// Each edge is listed at both ends. A vertex may leave some of its slots unused.
struct Graph {
  Graph() = default;
  // Its `starts` are to be filled with each vertex's count of slots, and then `place_slots` called.
  Graph(Device& device, Index vertices)
      : starts(device, Count{vertices} + 1), degrees(device, vertices), weights(device, vertices) {}
  void place_slots(Device& device);

  Index vertices() const { return static_cast<Index>(degrees.size()); }
  Count slots() const { return targets.size(); }
  GraphView view() const {
    return {vertices(), starts.data(), degrees.data(), targets.data(), strengths.data(), weights.data()};
  }

  Buffer<Count> starts;
  Buffer<Index> degrees;
  Buffer<Index> targets;
  Buffer<Index> strengths;
  Buffer<Index> weights;
};

// Rows with the same pattern, such as a mesh node's, make one vertex.
struct MergedRows {
  Graph graph;
  Buffer<Index> vertex_of_row;
};

// The pattern is symmetric, and need not have its diagonal.
MergedRows merge_equal_rows(Device& device, const CsrArrays& pattern);

// Its vertex i is the graph's kept[i].
Graph subgraph(Device& device, const GraphView& graph, const Index* kept, Index count);

// Sorts 0 to keys.size() by keys below `limit`, which are sorted too.
Buffer<Index> sort_places(Device& device, Buffer<std::uint32_t>& keys, Count limit);

// For each number up to and including `limit`, the first of the sorted keys that is not below it.
Buffer<Index> first_places(Device& device, const Buffer<std::uint32_t>& keys, Index limit);

}  // namespace headrace::direct
