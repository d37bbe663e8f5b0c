// Across parts, P' (A P) leaves each part with terms for other parts' aggregates, in rows after its own. This
// sends those rows to their owners, and merges what arrives. It is collective.
#pragma once

#include "distributed/halo.hpp"
#include "sparse/block_matrix.hpp"

namespace headrace::amg {

class CoarseRows {
 public:
  // `terms` has a row and a column for each item of `aggregates`, which outlives this.
  CoarseRows(const Halo& aggregates, const BlockPattern& terms);

  // The part's rows of the coarse matrix, with the ghosts of this halo.
  const BlockPattern& pattern() const { return pattern_; }
  const std::shared_ptr<const Halo>& halo() const { return halo_; }

  // Their values, from those of the same `terms`.
  Buffer<double> sum(const BlockPattern& terms, const Buffer<double>& values, int block) const;

 private:
  const Halo* aggregates_;
  // For each of the aggregates' ghosts, its column in the pattern.
  Buffer<Index> columns_;
  // In blocks.
  std::vector<Route> routes_;
  // A row for each aggregate that this part sends to another.
  BlockPattern arrived_;

  BlockPattern pattern_;
  std::shared_ptr<const Halo> halo_;
};

}  // namespace headrace::amg
