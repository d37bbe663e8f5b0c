#include "distributed/mpi/mpi_group.hpp"
#include "headrace/distributed.hpp"

namespace headrace {

Context mpi_context(MPI_Comm ranks, const ContextOptions& options) {
  return context_on(survey_ranks(ranks), options);
}

}  // namespace headrace
