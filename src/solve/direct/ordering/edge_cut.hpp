// A cut through the edges. On a coarse graph it measures a separator far better than the vertices along it
// do, which make up much of that graph.
#pragma once

#include "solve/direct/ordering/cut.hpp"

namespace headrace::direct {

// The strengths of a vertex's edges.
struct Ties {
  Count to_left;
  Count all;
};

struct EdgeCut : CutBase {
  static constexpr int loose_passes = 4;
  static constexpr float loose_slack = 1.4F;

  // By the graph's numbers.
  Ties* ties;
  // With room for the subgraph's vertices.
  Index* movers;

  HEADRACE_HD static float cost_of(const Split& split) {
    constexpr float most_share = 0.65F;
    return split.cost(most_share * static_cast<float>(split.weights[0] + split.weights[1]), 0);
  }
  HEADRACE_HD float cost() const { return cost_of(tally.split); }

  template <class SideOf>
  HEADRACE_HD void start(const SideOf& side_of) const {
    assign(side_of, [](Index /*vertex*/) {});
    Count cut = 0;
    for (Index v = first + cluster.lane(); v < first + count; v += cluster.size()) {
      Ties own = {};
      for (Count slot = graph.starts[v]; slot < graph.starts[v] + graph.degrees[v]; ++slot) {
        own.all += graph.strength(slot);
        own.to_left += sides[graph.targets[slot]] == Side::left ? graph.strength(slot) : 0;
      }
      ties[v] = own;
      cut += sides[v] == Side::right ? own.to_left : 0;
    }
    cluster.add_shared(tally.split[Side::separator], cut);
    cluster.synchronize();
  }

  // From one vertex to about half the weight, by those that are most tied to it.
  HEADRACE_HD void grow(Index root) const {
    constexpr float balanced_share = 0.85F;
    start([&](Index v) { return v == root ? Side::left : Side::right; });
    while (tally.split.weight(Side::left) < balanced_share * tally.split.weight(Side::right)) {
      count_levels(Side::left);
      cluster.once([&] {
        Split& split = tally.split;
        const Count goal =
            split[Side::left] + smaller(split[Side::left], split[Side::right] - split[Side::left]) / 3;
        for (tally.least_level = cut_levels; split[Side::left] <= goal && tally.least_level > 0;)
          take(split, --tally.least_level, Side::left);
      });
      move(Side::left);
    }
  }

  HEADRACE_HD void pass(Side to, float slack) const {
    count_levels(to);
    cluster.once([&] {
      choose_level(
          slack, [&](Split& split, int level) { take(split, level, to); },
          [](const Split& split) { return cost_of(split); });
    });
    move(to);
  }

  HEADRACE_HD Count pull(Index v, Side to) const {
    return sides[v] == to ? 0 : to == Side::left ? ties[v].to_left : ties[v].all - ties[v].to_left;
  }

  // By the share of its ties that pull it over.
  HEADRACE_HD int level_of(Index v, Count own_pull) const {
    return static_cast<int>(static_cast<float>(own_pull) / static_cast<float>(ties[v].all) *
                            (cut_levels - 1));
  }

  // Neighbours that move together gain more than this counts.
  HEADRACE_HD void count_levels(Side to) const {
    clear_levels();
    cluster.for_each(count, [&](Index i) {
      const Index v = first + i;
      const Count own_pull = pull(v, to);
      if (own_pull == 0) return;
      cluster.add_shared(tally.moved[level_of(v, own_pull)], Count{graph.weights[v]});
      cluster.add_shared(tally.added[level_of(v, own_pull)], ties[v].all - 2 * own_pull);
    });
  }

  HEADRACE_HD void take(Split& split, int level, Side to) const {
    split[to] += tally.moved[level];
    split[opposite(to)] -= tally.moved[level];
    split[Side::separator] += tally.added[level];
  }

  HEADRACE_HD void move(Side to) const {
    if (tally.least_level == cut_levels) return;
    cluster.once([&] { tally.listed = 0; });
    cluster.for_each(count, [&](Index i) {
      const Count own_pull = pull(first + i, to);
      if (own_pull > 0 && level_of(first + i, own_pull) >= tally.least_level)
        movers[cluster.append(tally.listed)] = first + i;
    });
    cluster.for_each(tally.listed, [&](Index i) { sides[movers[i]] = Side::separator; });
    cluster.for_each(tally.listed, [&](Index i) {
      const Index v = movers[i];
      Count among_movers = 0;
      for (Count slot = graph.starts[v]; slot < graph.starts[v] + graph.degrees[v]; ++slot) {
        const Count strength = graph.strength(slot);
        among_movers += sides[graph.targets[slot]] == Side::separator ? strength : 0;
        cluster.add(ties[graph.targets[slot]].to_left, to == Side::left ? strength : -strength);
      }
      cluster.add_shared(tally.split[Side::separator], -among_movers);
    });
    cluster.for_each(tally.listed, [&](Index i) { sides[movers[i]] = to; });
  }
};

}  // namespace headrace::direct
