// A separator of vertices.
//
// A pass moves a set of them to one side. Their neighbours on the other side, the frontier, take their place.
// The best set is that of a Dulmage-Mendelsohn decomposition, and a few rounds of an auction come close to
// it. Each vertex of the frontier shares its weight among its neighbours by their bids, and a bid rises while
// its share is less than its own weight. The highest bidders are then the cheapest to move.
#pragma once

#include <cmath>

#include "solve/direct/ordering/cut.hpp"

namespace headrace::direct {

// A vertex of the separator, and its neighbours in the frontier.
struct Bidder {
  Index vertex;
  Index links;
  Count first_link;
  float bid;
};

// Of a vertex of the frontier. They are integers, so that their sums do not depend on the order.
struct Offer {
  Count demand;
  Count price;
};

struct VertexCut : CutBase {
  static constexpr int loose_passes = 2;
  static constexpr float loose_slack = 1.03F;
  static constexpr float first_bid = 0x1p16F;
  static constexpr float least_bid = 0x1p12F;
  static constexpr float most_bid = 0x1p20F;
  static constexpr float price_unit = 0x1p40F;

  // With room for the subgraph's vertices, and for its edges.
  Index* separator;
  Bidder* bidders;
  Index* frontier;
  Index* links;
  // By the graph's numbers. A vertex of the frontier has the highest level of its bidders, and the others -1.
  Offer* offers;
  int* levels;

  HEADRACE_HD static float cost_of(const Split& split) {
    constexpr float most_share = 0.75F;
    return split.cost(most_share * static_cast<float>(split.weights[0] + split.weights[1] + split.weights[2]),
                      split.weight(Side::separator) / 16);
  }
  HEADRACE_HD float cost() const { return cost_of(tally.split); }

  template <class SideOf>
  HEADRACE_HD void start(const SideOf& side_of) const {
    cluster.for_each(count, [&](Index i) { levels[first + i] = -1; });
    assign(side_of, [&](Index v) { separator[cluster.append(tally.listed)] = v; });
    // A vertex that outweighs all others leaves no edge to cut.
    cluster.once([&] {
      if (tally.listed > 0) return;
      tally.split[sides[first]] -= tally.split[Side::separator] = graph.weights[first];
      sides[first] = Side::separator;
      separator[tally.listed++] = first;
    });
    while (cost() >= Split::unbalanced) pass(tally.split.lighter(), 1);
  }

  // From the layer of a breadth-first search that halves the graph. On a grid of five or seven points that is
  // a diagonal, which is smaller than the straight cuts that coarsening finds. Returns false where the graph
  // is too long for the search to be worth its barriers.
  HEADRACE_HD bool start_from_layer(Index root) const {
    const Index end = take_layers(root, INT32_MAX);
    if (end < 0 || take_layers(end, tally.kept / 2) < 0) return false;
    start([&](Index v) { return sides[v]; });
    return true;
  }

  HEADRACE_HD void pass(Side to, float slack) const {
    find_frontier(opposite(to));
    hold_auction();
    cluster.once([&] {
      const auto take = [&](Split& split, int level) {
        split[to] += tally.moved[level];
        split[opposite(to)] -= tally.added[level];
        split[Side::separator] += tally.added[level] - tally.moved[level];
      };
      choose_level(slack, take, [](const Split& split) { return cost_of(split); });
    });
    move(to);
  }

  // Eight to each doubling.
  HEADRACE_HD static int level_of(float bid) {
    return static_cast<int>((bits_of_float(bid) - bits_of_float(least_bid)) >> 20);
  }

  // Until they weigh `most`, which it leaves in the tally. The last is the separator. Returns its highest
  // vertex.
  HEADRACE_HD Index take_layers(Index root, Index most) const {
    cluster.for_each(count, [&](Index i) {
      sides[first + i] = Side::right;
      levels[first + i] = first + i == root ? 0 : -1;
    });
    cluster.once([&] {
      frontier[0] = root;
      tally.frontier = 1;
      tally.kept = graph.weights[root];
      tally.least_level = 0;
    });
    Index begin = 0;
    for (Count layers = 0; layers * layers <= Count{16} * count; ++layers) {
      const Index end = tally.frontier;
      const bool is_last = tally.kept >= most || end == count;
      cluster.synchronize();
      cluster.for_each(end - begin, [&](Index i) {
        const Index v = frontier[begin + i];
        Index weight = 0;
        sides[v] = is_last ? Side::separator : Side::left;
        if (is_last) cluster.raise(tally.least_level, v);
        for (Index k = 0; k < graph.degrees[v] && !is_last; ++k) {
          const Index u = graph.neighbours(v)[k];
          if (cluster.raise(levels[u], 0) >= 0) continue;
          frontier[cluster.append(tally.frontier)] = u;
          weight += graph.weights[u];
        }
        if (weight > 0) cluster.add(tally.kept, weight);
      });
      if (is_last) return tally.least_level;
      begin = end;
    }
    return -1;
  }

  HEADRACE_HD void find_frontier(Side from) const {
    cluster.once([&] {
      tally.frontier = tally.kept = 0;
      tally.links = 0;
    });
    clear_levels();
    cluster.for_each(tally.listed, [&](Index i) {
      const Index v = separator[i];
      const Index degree = graph.degrees[v];
      const Index* neighbours = graph.neighbours(v);
      // One thread's lists are best side by side.
      const Count first_link =
          is_gpu_code() ? graph.starts[v] - graph.starts[first] : (tally.links += degree) - degree;
      Index* own = links + first_link;
      Index found = 0;
      for (Index k = 0; k < degree; ++k) {
        const Index u = own[found] = neighbours[k];
        found += sides[u] == from ? 1 : 0;
      }
      bidders[i] = {v, found, first_link, found > 0 ? first_bid : most_bid};
      for (Index k = 0; k < found; ++k) {
        if (cluster.raise(levels[own[k]], 0) >= 0) continue;
        frontier[cluster.append(tally.frontier)] = own[k];
        offers[own[k]].demand = 0;
      }
    });
  }

  // It overshoots the bid that would meet the present prices, which halves the rounds.
  HEADRACE_HD void answer_prices(Bidder& bidder) const {
    if (bidder.links == 0) return;
    Count price = 0;
    for (Index k = 0; k < bidder.links; ++k) price += offers[links[bidder.first_link + k]].price;
    const float even =
        price_unit * static_cast<float>(graph.weights[bidder.vertex]) / static_cast<float>(price);
    bidder.bid = larger(least_bid, smaller(most_bid, even * std::sqrt(even / bidder.bid)));
  }

  // A large separator takes longer to even out, and matters most.
  HEADRACE_HD void hold_auction() const {
    const int rounds = larger(3, smaller(16, static_cast<int>(std::sqrt(static_cast<float>(count))) / 6));
    for (int round = 0; round < rounds; ++round) {
      cluster.for_each(tally.listed, [&](Index i) {
        if (round > 0) answer_prices(bidders[i]);
        const Bidder bidder = bidders[i];
        for (Index k = 0; k < bidder.links; ++k)
          cluster.add(offers[links[bidder.first_link + k]].demand, static_cast<Count>(bidder.bid));
      });
      cluster.for_each(tally.frontier, [&](Index i) {
        Offer& offer = offers[frontier[i]];
        const auto weight = static_cast<float>(graph.weights[frontier[i]]);
        offer = {0, static_cast<Count>(price_unit * weight / static_cast<float>(offer.demand)) + 1};
      });
    }
    cluster.for_each(tally.listed, [&](Index i) {
      answer_prices(bidders[i]);
      const Bidder bidder = bidders[i];
      const int level = level_of(bidder.bid);
      cluster.add_shared(tally.moved[level], Count{graph.weights[bidder.vertex]});
      for (Index k = 0; k < bidder.links; ++k) cluster.raise(levels[links[bidder.first_link + k]], level);
    });
    cluster.for_each(tally.frontier, [&](Index i) {
      cluster.add_shared(tally.added[levels[frontier[i]]], Count{graph.weights[frontier[i]]});
    });
  }

  HEADRACE_HD void move(Side to) const {
    const int least_level = tally.least_level;
    cluster.for_each(tally.listed, [&](Index i) {
      if (level_of(bidders[i].bid) >= least_level) {
        sides[bidders[i].vertex] = to;
      } else {
        separator[cluster.append(tally.kept)] = bidders[i].vertex;
      }
    });
    cluster.for_each(tally.frontier, [&](Index i) {
      const Index u = frontier[i];
      if (levels[u] >= least_level) {
        sides[u] = Side::separator;
        separator[cluster.append(tally.kept)] = u;
      }
      levels[u] = -1;
    });
    cluster.once([&] { tally.listed = tally.kept; });
  }
};

}  // namespace headrace::direct
