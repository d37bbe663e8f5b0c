#include "distributed/mpi/mpi_group.hpp"

#include <sched.h>

#include "distributed/mpi/mpi_network.hpp"
#include "headrace/error.hpp"

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace headrace {
namespace {

RankGroup::Host survey_host(MPI_Comm ranks) {
  RankGroup::Host host;
  MPI_Comm local = MPI_COMM_NULL;
  int local_size = 0;
  MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local);
  MPI_Comm_rank(local, &host.local_rank);
  MPI_Comm_size(local, &local_size);
  MPI_Comm_rank(ranks, &host.leader);
  MPI_Bcast(&host.leader, 1, MPI_INT, 0, local);

  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(local_size);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, local);
  for (cpu_set_t& cores : all) {
    CPU_AND(&cores, &cores, &own);
    host.core_sharers += CPU_COUNT(&cores) > 0 ? 1 : 0;
  }
  MPI_Comm_free(&local);

  host.count_of_hosts = host.local_rank == 0 ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &host.count_of_hosts, 1, MPI_INT, MPI_SUM, ranks);
  return host;
}

bool is_gpu_aware() {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() != 0;
#else
  return false;
#endif
}

}  // namespace

void require_running_mpi() {
  int is_started = 0;
  int is_finalized = 0;
  MPI_Initialized(&is_started);
  MPI_Finalized(&is_finalized);
  if (is_started == 0 || is_finalized != 0)
    throw InputError("a context on ranks needs MPI running: call MPI_Init_thread first");
}

RankGroup survey_ranks(MPI_Comm ranks) {
  require_running_mpi();
  if (ranks == MPI_COMM_NULL) throw InputError("the communicator is MPI_COMM_NULL");
  // What Open MPI makes of a Fortran integer that names no communicator.
  if (ranks == MPI_Comm{}) throw InputError("the communicator is none that MPI knows");
  int size = 0;
  MPI_Comm_size(ranks, &size);
  if (size == 1) return {};
  const RankGroup::Host host = survey_host(ranks);
  return {size, host, is_gpu_aware(), [=] { return connect_ranks(ranks, host.count_of_hosts); }};
}

}  // namespace headrace
