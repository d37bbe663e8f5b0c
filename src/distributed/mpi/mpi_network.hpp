// The network of MPI's ranks.
#pragma once

#include <mpi.h>

#include "distributed/network.hpp"

namespace headrace {

// Collective. It works on a duplicate, so its messages never meet the caller's.
std::unique_ptr<Network> connect_ranks(MPI_Comm ranks, int hosts);

}  // namespace headrace
