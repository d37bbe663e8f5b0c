// The coarsening half of a multilevel bisection, for all the subgraphs of one depth at once.
#pragma once

#include "solve/direct/ordering/graph.hpp"

namespace headrace::direct {

// Connected graphs side by side, each on a range of the vertices.
struct Subgraphs {
  Graph graph;
  // Each one's first vertex, and then their count.
  Buffer<Index> firsts;
  Buffer<Index> subgraph_of;
  // The most vertices that one has.
  Index largest = 0;

  Index count() const { return static_cast<Index>(firsts.size() - 1); }
};

struct Coarsened {
  Subgraphs coarse;
  Buffer<Index> coarse_of_fine;
};

// How the edges that end in one coarse vertex are found. They give the same graph.
enum class Merging { by_marks_on_cpu, by_hashing };

// Joins the vertices in twos and threes, in the subgraphs that have more than `small` of them.
Coarsened coarsen(Device& device, const Subgraphs& fine, Index small, std::uint32_t seed, Merging merging);

}  // namespace headrace::direct
