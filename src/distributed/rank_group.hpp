// The processes of a solve, in terms that need no MPI, so that the C library can serve ranks and not link it.
#pragma once

#include <functional>

#include "distributed/network.hpp"
#include "headrace/context.hpp"

namespace headrace {

struct RankGroup {
  // The ranks on this one's host.
  struct Host {
    // The lowest of them, and this one's place among them.
    int leader = 0;
    int local_rank = 0;
    // Those that may run on any of this one's cores, itself included.
    int core_sharers = 0;
    int count_of_hosts = 0;
  };

  int size = 1;
  Host host;
  // Whether this rank can send from GPU memory.
  bool is_gpu_aware = false;
  // Collective.
  std::function<std::unique_ptr<Network>()> connect;
};

// Collective. Gives each rank its device, its share of the cores and a transport.
Context context_on(const RankGroup& ranks, const ContextOptions& options);

}  // namespace headrace
