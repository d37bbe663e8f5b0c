// The tree of the exact search, for a count on more than 32 rows. Checkpoints name places in it, so the order
// of that search's branches is fixed.
#pragma once

#include "queens/count/workers.hpp"
#include "queens/exact_search.hpp"

namespace headrace::queens {

class ExactTree {
 public:
  struct Node {
    std::vector<ExactSearch::Choice> path;
    // How many of those had an alternative.
    int forks = 0;
  };

  explicit ExactTree(const Givens& givens) : search_(givens, std::nullopt) {}

  static std::vector<Node> roots() { return {Node()}; }

  std::vector<Node> children(const Node& node) {
    const std::vector<ExactSearch::Choice> branches = search_.branches(node.path);
    std::vector<Node> children(branches.size(), {node.path, node.forks + (branches.size() > 1 ? 1 : 0)});
    for (std::size_t i = 0; i < branches.size(); ++i) children[i].path.push_back(branches[i]);
    return children;
  }

  bool is_unit(const Node& node) const {
    return node.forks == unit_forks || search_.open_rows() - std::ssize(node.path) <= unit_rows;
  }

 private:
  // Thousands of units at least, unless they are small.
  static constexpr int unit_forks = 12;
  static constexpr int unit_rows = 16;

  ExactSearch search_;
};

// One thread's.
class ExactCounter final : public Counter<ExactTree::Node> {
 public:
  explicit ExactCounter(const Givens& givens) : search_(givens, std::nullopt) {}

  // Their sizes differ too much to go by the last batch's time.
  Count most_units() const override { return 4; }

  std::optional<std::uint64_t> count(std::span<const ExactTree::Node> units,
                                     const std::stop_token& stop) override {
    using Next = ExactSearch::Next;
    std::uint64_t solutions = 0;
    const ExactSearch::Calls calls = {
        [&] {
          ++solutions;
          return Next::go_on;
        },
        [&](Count) { return stop.stop_requested() ? Next::stop : Next::go_on; }};
    for (const ExactTree::Node& unit : units) {
      if (search_.run(unit.path, calls) == Next::stop) return std::nullopt;
    }
    return solutions;
  }

 private:
  ExactSearch search_;
};

}  // namespace headrace::queens
