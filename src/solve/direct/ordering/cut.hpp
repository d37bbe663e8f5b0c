// What the two ways to improve a cut have in common. One cluster of threads works on one try at one subgraph.
//
// A pass moves vertices in one direction only. So no move spoils another, and all threads can work at once.
// It sorts the candidates into levels, counts what each level would gain, and takes all down to the best.
#pragma once

#include "runtime/cluster.hpp"
#include "solve/direct/ordering/separators.hpp"

namespace headrace::direct {

inline constexpr int cut_levels = 65;

HEADRACE_HD inline Side opposite(Side side) { return side == Side::left ? Side::right : Side::left; }

// The weights of the sides, and then of the separator or of the edges that are cut.
struct Split {
  // Any balanced split costs less than this, and of the others that with the lighter side costs least.
  static constexpr float unbalanced = 0x1p60F;

  Count weights[3];

  HEADRACE_HD Count& operator[](Side side) { return weights[static_cast<int>(side)]; }
  HEADRACE_HD float weight(Side side) const { return static_cast<float>(weights[static_cast<int>(side)]); }
  HEADRACE_HD Side lighter() const { return weights[0] <= weights[1] ? Side::left : Side::right; }

  // The cut's weight for what it cuts off. `slack` is added to each side, so that an empty one has a cost.
  HEADRACE_HD float cost(float most_side, float slack) const {
    const float left = weight(Side::left);
    const float right = weight(Side::right);
    if (larger(left, right) > most_side) return unbalanced * larger(left, right);
    const float mean = (left + right) / 2 + slack;
    return weight(Side::separator) * (mean / (left + slack)) * (mean / (right + slack));
  }
};

// In the cluster's own memory.
struct Tally {
  Split split;
  // For each level, the weight that would change sides, and how much heavier the cut would be.
  Count moved[cut_levels];
  Count added[cut_levels];
  int least_level;
  // The lengths of lists.
  Index listed;
  Index kept;
  Index frontier;
  Count links;
};

struct CutBase {
  GraphView graph;
  Cluster cluster;
  Tally& tally;
  // The subgraph's vertices.
  Index first;
  Index count;
  // By the graph's numbers.
  Side* sides;

  HEADRACE_HD void clear_levels() const {
    cluster.for_each(cut_levels, [&](int level) { tally.moved[level] = tally.added[level] = 0; });
  }

  // Sets each vertex's side, and the split's weights. Calls in_separator(vertex) for those.
  template <class SideOf, class InSeparator>
  HEADRACE_HD void assign(const SideOf& side_of, const InSeparator& in_separator) const {
    cluster.once([&] {
      tally.split = {};
      tally.listed = 0;
    });
    Split own = {};
    for (Index v = first + cluster.lane(); v < first + count; v += cluster.size()) {
      const Side side = sides[v] = side_of(v);
      own[Side::left] += side == Side::left ? graph.weights[v] : 0;
      own[Side::right] += side == Side::right ? graph.weights[v] : 0;
      if (side != Side::separator) continue;
      own[Side::separator] += graph.weights[v];
      in_separator(v);
    }
    for (int side = 0; side < 3; ++side) cluster.add_shared(tally.split.weights[side], own.weights[side]);
    cluster.synchronize();
  }

  // For one thread. Takes the largest move that costs at most `slack` times the best. take(split, level)
  // makes that level's move.
  template <class Take, class Cost>
  HEADRACE_HD void choose_level(float slack, const Take& take, const Cost& cost_of) const {
    Split split = tally.split;
    float best = cost_of(split);
    tally.least_level = cut_levels;
    for (int level = cut_levels - 1; level >= 0; --level) {
      if (tally.moved[level] == 0) continue;
      take(split, level);
      const float cost = cost_of(split);
      if (cost > (cost < Split::unbalanced ? slack : 1) * best) continue;
      best = smaller(best, cost);
      tally.least_level = level;
      tally.split = split;
    }
  }
};

// Passes in turn to either side, until one gains nothing. The first may lose some, which takes them out of a
// shallow minimum.
template <class Cut>
HEADRACE_HD void improve(const Cut& cut) {
  constexpr int most_passes = 16;
  constexpr float least_gain = 0.995F;
  Side to = cut.tally.split.lighter();
  for (int done = 0; done < most_passes; ++done, to = opposite(to)) {
    const float before = cut.cost();
    cut.pass(to, done < Cut::loose_passes ? Cut::loose_slack : 1);
    if (done > Cut::loose_passes && cut.cost() >= least_gain * before) break;
  }
}

}  // namespace headrace::direct
