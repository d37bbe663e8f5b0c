// Solves across MPI ranks. Link Headrace::mpi for it; headrace.hpp does not include it.
#pragma once

#include <mpi.h>

#include "headrace/context.hpp"

namespace headrace {

// A context that makes each rank of `ranks` one part. docs/distributed.md has an example.
//
// A Matrix on it takes this rank's own rows: the ranks hold consecutive runs of them in order of rank, and a
// run may be empty. The view's `rows` counts the rank's own, and its `columns` and column indices are the
// whole matrix's, of 32 or 64 bits. Every vector is this rank's rows of it.
//
// This call, and each that makes, updates or uses such a Matrix or its Solver, is collective, and takes the
// same options on all ranks. Where it throws on one rank, it throws the same on all, and they can go on. MPI
// is called from the calling thread alone, while others compute: start it with MPI_THREAD_FUNNELED or more.
//
// The device "cuda" deals out a host's GPUs by local rank, and "cuda:2,3" deals out those. "auto" is "cuda"
// where that gives each rank its own, and otherwise "cpu". With no thread count, ranks share out their cores.
Context mpi_context(MPI_Comm ranks, const ContextOptions& options = {});

}  // namespace headrace
