// What MPI tells of a communicator's ranks.
#pragma once

#include <mpi.h>

#include "distributed/rank_group.hpp"

namespace headrace {

// Throws InputError before MPI_Init and after MPI_Finalize, where most of MPI's functions end the process.
void require_running_mpi();

// Collective. The communicator must outlive the result.
RankGroup survey_ranks(MPI_Comm ranks);

}  // namespace headrace
