// The C interface across MPI ranks. Link Headrace::c_mpi, or -lheadrace_c_mpi -lheadrace_c, and MPI.
#ifndef HEADRACE_HEADRACE_MPI_H
#define HEADRACE_HEADRACE_MPI_H

#include <mpi.h>

#include "headrace/headrace.h"

#ifdef __cplusplus
extern "C" {
#endif

// A context that makes each rank of `ranks` one part. It works on a duplicate of the communicator.
//
// A matrix on it takes this rank's own rows: the ranks hold consecutive runs of them in order of rank, and a
// run may be empty. `rows` and the offsets are the rank's own, and `columns` and the column indices are the
// whole matrix's. Every vector is this rank's rows of it.
//
// This call, and each that makes, updates or uses such a matrix or its solver, is collective, and takes the
// same options on all ranks. Where it fails on one rank, all get that code and message, and can go on. Only a
// rank whose handles are wrong cannot tell the others. Start MPI with MPI_THREAD_FUNNELED or more.
int headrace_context_create_mpi(MPI_Comm ranks, const headrace_options* options, headrace_context** context);

#ifdef __cplusplus
}
#endif

#endif
