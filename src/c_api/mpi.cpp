// libheadrace_c_mpi: the calls that name a communicator.
#include "c_api/ranks.hpp"
#include "distributed/mpi/mpi_group.hpp"
#include "headrace/headrace_mpi.h"

int headrace_context_create_mpi(MPI_Comm ranks, const headrace_options* options, headrace_context** context) {
  return headrace_private_context_on_ranks([=] { return headrace::survey_ranks(ranks); }, options, context);
}

// Fortran calls this directly. A wrapper in the module would make every program link this library.
extern "C" int headrace_context_create_mpi_fortran(MPI_Fint ranks, headrace_context** context,
                                                   const headrace_options* const* options) {
  const auto survey = [=] {
    headrace::require_running_mpi();
    return headrace::survey_ranks(MPI_Comm_f2c(ranks));
  };
  return headrace_private_context_on_ranks(survey, options != nullptr ? *options : nullptr, context);
}
