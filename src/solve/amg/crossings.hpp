// Where a cycle's vectors pass between parts on their way from level to level. All of it is collective.
#pragma once

#include "distributed/channels.hpp"
#include "distributed/halo.hpp"

namespace headrace::amg {

// P also reaches other parts' aggregates. A coarse vector has those after the part's own.
class AggregateCrossing {
 public:
  // `aggregates` outlives this.
  AggregateCrossing(const Halo& aggregates, int block);

  // After restricting, adds them to their owners'; before prolonging, fills them from their owners.
  void return_ghosts(float* coarse, int width) const;
  void fetch_ghosts(float* coarse, int width) const;

 private:
  const Halo* halo_;
  int block_;
  Channels returning_;
  Channels fetching_;
};

// A small level is gathered, and every part then solves all of it and of those below. That costs one exchange
// a cycle, in place of six for each level.
class Gathering {
 public:
  // `readers` are the level's own nodes, and any others whose solution the part needs.
  Gathering(const Halo& readers, int block);

  // How long a vector that is gathered must be.
  Count room() const { return most_nodes_ * block_; }
  void gather(const float* own, int width, float* whole) const;
  void scatter(const float* whole, int width, float* own) const;

 private:
  Device* device_;
  int block_;
  Count most_nodes_;
  Channels channels_;
  // Of each node among those received, and of each reader among the whole level's.
  Buffer<Index> received_places_;
  Buffer<Index> reader_places_;
};

}  // namespace headrace::amg
