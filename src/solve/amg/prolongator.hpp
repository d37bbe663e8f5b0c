// The map from a level's aggregates to its nodes, P, and its transpose.
//
// P starts as the near-null vectors cut up by aggregate, and is smoothed by one Jacobi step. A row keeps its
// few weightiest aggregates and gives the share of the others to its own, so P still reproduces those
// vectors. That filters out weak couplings, bounds the coarse matrix, and gives P a fixed width that needs no
// counting.
#pragma once

#include "solve/amg/aggregate.hpp"

namespace headrace::amg {

// Vectors that the matrix nearly annihilates. None stands for a constant in each of a node's unknowns.
struct NearNull {
  int count = 0;
  // Row by row.
  Buffer<double> values;
};

// Coarse nodes touch more aggregates, and are few enough to afford them.
inline constexpr int finest_width_bits = 2;
inline constexpr int coarse_width_bits = 3;
inline constexpr int max_width = 1 << coarse_width_bits;

// For reading four slots in one load.
template <class T>
struct alignas(16) Quad {
  T at[4];
};

struct ProlongatorView {
  // The unknowns of a fine node, and of a coarse one.
  int fine_block;
  int coarse_block;
  // Each node has 2^width_bits slots. The first is its own aggregate, and unused ones are last and negative.
  int width_bits;
  const Index* columns;
  const float* values;

  // For each aggregate, its slots in rising order.
  const Count* slot_offsets;
  const Index* slots;

  HEADRACE_HD int width() const { return 1 << width_bits; }
  HEADRACE_HD const Index* columns_of(Count node) const { return columns + (node << width_bits); }
  HEADRACE_HD Index node_of(Index slot) const { return slot >> width_bits; }

  // Where element (i, j) of a slot's block is among the values.
  HEADRACE_HD Count place(Count slot, int i, int j) const {
    const Count first_slot = slot >> width_bits << width_bits;
    return (first_slot * fine_block + (i << width_bits) + (slot - first_slot)) * coarse_block + j;
  }
};

struct Prolongator {
  // The part's own. The columns and values go on over its ghosts, and the slots do not.
  Index fine_nodes = 0;
  // Those of other parts too.
  Index coarse_nodes = 0;
  int fine_block = 1;
  int coarse_block = 1;
  int width_bits = 2;
  Buffer<Index> columns;
  Buffer<float> values;

  Buffer<Count> slot_offsets;
  Buffer<Index> slots;
  std::shared_ptr<const Halo> aggregates;

  ProlongatorView view() const {
    return {fine_block,    coarse_block,        width_bits,  columns.data(),
            values.data(), slot_offsets.data(), slots.data()};
  }
};

// Slots are numbered in 31 bits.
inline constexpr Index max_nodes = 1 << 28;

// Replaces `near_null` by the next level's.
Prolongator smooth_aggregates(const Halo& halo, const LevelView& level, Aggregates aggregates,
                              NearNull& near_null, bool is_finest, bool lacks_flow = false);

}  // namespace headrace::amg
