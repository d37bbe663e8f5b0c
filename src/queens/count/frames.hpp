// The tree that a count of up to 32 rows searches. Checkpoints name places in it, so its order is fixed.
//
// The two rows and two columns nearest the middle map to each other under the board's eight symmetries. A
// frame is a way to place their queens. Of the frames that are images of each other, one is searched, and
// counts for all. Frames near the middle attack the most squares, and leave a third fewer nodes than frames
// at the edge. A puzzle with givens is one frame.
#pragma once

#include <vector>

#include "queens/givens.hpp"
#include "queens/kernels/backtrack.hpp"

namespace headrace::queens {

class Frames {
 public:
  using Node = Quad;
  static constexpr Index largest_size = 32;

  explicit Frames(const Givens& givens);

  const std::vector<Node>& roots() const { return roots_; }
  std::vector<Node> children(const Node& node) const;
  // A unit goes to a device whole.
  bool is_unit(const Node& node) const { return rows_left_[node.w] == unit_rows_; }

  int unit_rows() const { return unit_rows_; }
  const std::vector<Row>& rows() const { return rows_; }
  // From a few random paths, after Knuth.
  double estimate_nodes() const;

 private:
  void add(const Givens& givens, Word weight);

  std::vector<Row> rows_;
  std::vector<std::uint8_t> rows_left_;
  std::vector<Node> roots_;
  // About a million nodes.
  int unit_rows_ = 14;
};

}  // namespace headrace::queens
