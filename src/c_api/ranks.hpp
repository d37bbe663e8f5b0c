// The C interface on MPI ranks, as far as it needs no MPI.
#pragma once

#include <functional>

#include "distributed/rank_group.hpp"
#include "headrace/headrace.h"

// The way from libheadrace_c_mpi to the engines. The two libraries are installed together, so it may change.
extern "C" int headrace_private_context_on_ranks(const std::function<headrace::RankGroup()>& survey,
                                                 const headrace_options* options, headrace_context** context);

namespace headrace::c_api {

// Where `check` throws on one rank it throws on all, so that none waits for that one in the call that
// follows.
void check_on_all_ranks(const Context& context, const std::function<void()>& check);

// Collective.
std::int64_t rows_of_all_ranks(const Context& context, std::int64_t own_rows);

}  // namespace headrace::c_api
