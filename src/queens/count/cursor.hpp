// Walks the top of a tree in order, and hands out its units. A Tree has Node, roots(), children(node) and
// is_unit(node).
#pragma once

#include <vector>

#include "queens/count/checkpoint.hpp"

namespace headrace::queens {

template <class Tree>
class Cursor {
 public:
  using Node = typename Tree::Node;

  // Throws BadCheckpoint where the tree has no such place.
  Cursor(Tree& tree, const std::vector<Index>& place) : tree_(tree) {
    for (const Index index : place) {
      if (!levels_.empty() && tree_.is_unit(node())) refuse_damaged_checkpoint();
      levels_.push_back({levels_.empty() ? tree_.roots() : tree_.children(node()), index});
      const bool is_empty_tree = place.size() == 1 && index == 0;
      if (index < 0 || (index >= std::ssize(levels_.back().nodes) && !is_empty_tree))
        refuse_damaged_checkpoint();
    }
    climb();
  }

  bool is_at_end() const { return levels_.empty(); }

  // Up to `count` of them. It may pass many nodes and find none.
  std::vector<Node> take(Count count) {
    std::vector<Node> units;
    for (Count steps = 0; !is_at_end() && std::ssize(units) < count && steps < most_steps; climb()) {
      if (tree_.is_unit(node())) {
        units.push_back(node());
        ++levels_.back().index;
      } else {
        levels_.push_back({tree_.children(node()), 0});
        ++steps;
      }
    }
    return units;
  }

  std::vector<Index> place() const {
    std::vector<Index> place;
    place.reserve(levels_.size());
    for (const Level& level : levels_) place.push_back(level.index);
    return place;
  }

  // As if siblings were all of one size.
  double fraction() const {
    double fraction = is_at_end() ? 1 : 0;
    for (auto level = levels_.rbegin(); level != levels_.rend(); ++level)
      fraction = (level->index + fraction) / static_cast<double>(level->nodes.size());
    return fraction;
  }

 private:
  static constexpr Count most_steps = 1 << 16;

  struct Level {
    std::vector<Node> nodes;
    Index index;
  };

  const Node& node() const { return levels_.back().nodes[levels_.back().index]; }

  void climb() {
    while (!is_at_end() && levels_.back().index == std::ssize(levels_.back().nodes)) {
      levels_.pop_back();
      if (!is_at_end()) ++levels_.back().index;
    }
  }

  Tree& tree_;
  std::vector<Level> levels_;
};

}  // namespace headrace::queens
