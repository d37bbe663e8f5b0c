// A multilevel bisection. It cuts edges on the coarse graphs, and vertices on the finest few. It starts
// several tries, which cost little while the graph is small, and drops the worse ones as it grows.
#include "solve/direct/ordering/separators.hpp"

#include <deque>

#include "solve/direct/ordering/edge_cut.hpp"
#include "solve/direct/ordering/vertex_cut.hpp"

namespace headrace::direct {
namespace {

constexpr Index coarsest_vertices = 24;
constexpr std::size_t levels_by_vertices = 3;
constexpr int most_tries = 8;
// The tries on one level have about this share of the finest graph's vertices.
constexpr Count tries_divisor = 4;
// Graphs with no more edges to a vertex also try a layer of a search. It may be this much worse, since
// diagonal cuts leave subgraphs that have small ones too.
constexpr Count most_thin_degree = 7;
constexpr float layer_bonus = 1.1F;

struct TriesView {
  int count = 0;
  Count vertices = 0;
  Side* sides = nullptr;
  // By subgraph, and then by try.
  float* costs = nullptr;

  // The sides of the try that has `rank` better ones.
  HEADRACE_HD const Side* ranked(Count subgraph, int rank) const {
    const float* own = costs + subgraph * count;
    int chosen = 0;
    for (int i = 0; i < count; ++i) {
      int better = 0;
      for (int j = 0; j < count; ++j) better += own[j] < own[i] || (own[j] == own[i] && j < i) ? 1 : 0;
      chosen = better == rank ? i : chosen;
    }
    return sides + chosen * vertices;
  }
};

struct Tries {
  Tries(Device& device, const Subgraphs& subgraphs, int count, bool are_by_edges)
      : sides(device, Count{count} * subgraphs.graph.vertices()),
        costs(device, Count{count} * subgraphs.count()),
        view{count, subgraphs.graph.vertices(), sides.data(), costs.data()},
        is_by_edges(are_by_edges) {}

  Buffer<Side> sides;
  Buffer<float> costs;
  TriesView view;
  bool is_by_edges;
};

// One level's work. Its items are the tries of each subgraph in turn.
struct Level {
  GraphView graph;
  const Index* firsts;
  TriesView tries;
  // None on the coarsest.
  TriesView coarse;
  const Index* coarse_of;
  std::uint32_t seed;

  HEADRACE_HD CutBase cut_of(Count item, Cluster cluster, Tally& tally) const {
    const Index* own = firsts + item / tries.count;
    return {graph, cluster, tally, own[0], own[1] - own[0], tries.sides + offset_of(item)};
  }
  // In an array that has the graph's vertices for each try.
  HEADRACE_HD Count offset_of(Count item) const { return item % tries.count * tries.vertices; }
  HEADRACE_HD const Side* coarse_sides(Count item) const {
    return coarse.ranked(item / tries.count, static_cast<int>(item % tries.count));
  }
  HEADRACE_HD Index root_of(Count item, const CutBase& cut) const {
    return static_cast<Index>(cut.first + scramble(scramble(seed) + item) % cut.count);
  }
};

BlockWork work_of(const Subgraphs& subgraphs, int tries) {
  constexpr Count passes = 8;
  return {Count{tries} * subgraphs.count(), passes * tries * subgraphs.graph.slots(), subgraphs.largest / 4};
}

// A cluster's barriers cost more than a block's, so each of its blocks needs many edges.
Count blocks_for(const Subgraphs& subgraphs) {
  constexpr double edges_per_block = 80e3;
  const double share = static_cast<double>(subgraphs.largest) / subgraphs.graph.vertices();
  return static_cast<Count>(share * static_cast<double>(subgraphs.graph.slots()) / edges_per_block);
}

void cut_edges(Device& device, const Subgraphs& subgraphs, const Level level) {
  const Buffer<Ties> tie_buffer(device, level.tries.count * level.tries.vertices);
  const Buffer<Index> mover_buffer(device, tie_buffer.size());
  Ties* ties = tie_buffer.data();
  Index* movers = mover_buffer.data();
  const auto cut_one = [=] HEADRACE_HD(Count item, Cluster cluster, Tally & tally) {
    const CutBase base = level.cut_of(item, cluster, tally);
    const EdgeCut cut = {base, ties + level.offset_of(item), movers + level.offset_of(item) + base.first};
    if (level.coarse.count == 0) {
      cut.grow(level.root_of(item, base));
    } else {
      const Side* coarse = level.coarse_sides(item);
      cut.start([&](Index v) { return coarse[level.coarse_of[v]]; });
    }
    improve(cut);
    if (cluster.leads()) level.tries.costs[item] = cut.cost();
  };
  for_each_cluster<Tally>(device, work_of(subgraphs, level.tries.count), blocks_for(subgraphs), cut_one);
}

// The left side's vertices along a cut through the edges are a separator.
HEADRACE_HD Side side_along_edges(const Level& level, const Side* coarse, Index v) {
  if (coarse[level.coarse_of[v]] == Side::right) return Side::right;
  bool is_cut = false;
  for (Index k = 0; k < level.graph.degrees[v]; ++k)
    is_cut |= coarse[level.coarse_of[level.graph.neighbours(v)[k]]] == Side::right;
  return is_cut ? Side::separator : Side::left;
}

// With `tries_layer`, the second of the two tries starts from a search.
void cut_vertices(Device& device, const Subgraphs& subgraphs, const Level level, bool was_by_edges,
                  bool tries_layer) {
  const Count size = level.tries.count * level.tries.vertices;
  const Count slots = subgraphs.graph.slots();
  const Buffer<Index> list_buffer(device, 3 * size);
  const Buffer<Bidder> bidder_buffer(device, size);
  const Buffer<Index> link_buffer(device, level.tries.count * slots);
  const Buffer<Offer> offer_buffer(device, size);
  Index* lists = list_buffer.data();
  Bidder* bidders = bidder_buffer.data();
  Index* links = link_buffer.data();
  Offer* offers = offer_buffer.data();
  const auto cut_one = [=] HEADRACE_HD(Count item, Cluster cluster, Tally & tally) {
    const CutBase base = level.cut_of(item, cluster, tally);
    const Count at = level.offset_of(item);
    const VertexCut cut = {base,
                           lists + at + base.first,
                           bidders + at + base.first,
                           lists + size + at + base.first,
                           links + item % level.tries.count * slots + level.graph.starts[base.first],
                           offers + at,
                           lists + 2 * size + at};
    const bool is_layer = tries_layer && item % 2 == 1;
    bool has_started = true;
    if (is_layer) {
      has_started = cut.start_from_layer(level.root_of(item, base));
    } else {
      const Side* coarse = level.coarse_sides(item);
      cut.start([&](Index v) {
        return was_by_edges ? side_along_edges(level, coarse, v) : coarse[level.coarse_of[v]];
      });
    }
    if (has_started) improve(cut);
    if (cluster.leads())
      level.tries.costs[item] = has_started ? cut.cost() / (is_layer ? layer_bonus : 1) : HUGE_VALF;
  };
  for_each_cluster<Tally>(device, work_of(subgraphs, level.tries.count), blocks_for(subgraphs), cut_one);
}

void keep_better(Device& device, const Subgraphs& subgraphs, const TriesView two) {
  const Index* subgraph_of = subgraphs.subgraph_of.data();
  for_each(device, two.vertices, [=] HEADRACE_HD(Count v) {
    const float* costs = two.costs + 2 * Count{subgraph_of[v]};
    if (costs[1] < costs[0]) two.sides[v] = two.sides[two.vertices + v];
  });
}

}  // namespace

Buffer<Side> find_separators(Device& device, const Subgraphs& subgraphs, std::uint32_t seed,
                             Merging merging) {
  std::deque<Coarsened> levels;
  const auto last = [&]() -> const Subgraphs& { return levels.empty() ? subgraphs : levels.back().coarse; };
  for (bool has_stalled = false; !has_stalled && last().largest > 2 * coarsest_vertices;) {
    Coarsened next = coarsen(device, last(), coarsest_vertices,
                             64 * seed + static_cast<std::uint32_t>(levels.size()), merging);
    has_stalled = next.coarse.largest > last().largest - last().largest / 20;
    levels.push_back(std::move(next));
  }

  const auto affordable_tries = [&](int least) {
    const Count tries = subgraphs.graph.vertices() / (tries_divisor * last().graph.vertices());
    return static_cast<int>(std::clamp<Count>(tries, least, most_tries));
  };
  const bool is_thin = subgraphs.graph.slots() <= most_thin_degree * subgraphs.graph.vertices();
  Tries tries(device, last(), affordable_tries(2), true);
  cut_edges(device, last(), {last().graph.view(), last().firsts.data(), tries.view, {}, nullptr, seed});
  while (!levels.empty()) {
    const Buffer<Index> coarse_of = std::move(levels.back().coarse_of_fine);
    levels.pop_back();
    const bool tries_layer = levels.empty() && is_thin;
    Tries finer(device, last(), tries_layer ? 2 : affordable_tries(1), levels.size() >= levels_by_vertices);
    const Level level = {last().graph.view(), last().firsts.data(), finer.view,
                         tries.view,          coarse_of.data(),     seed};
    if (finer.is_by_edges) {
      cut_edges(device, last(), level);
    } else {
      cut_vertices(device, last(), level, tries.is_by_edges, tries_layer);
    }
    if (tries_layer) keep_better(device, subgraphs, finer.view);
    tries = std::move(finer);
  }
  return std::move(tries.sides);
}

}  // namespace headrace::direct
