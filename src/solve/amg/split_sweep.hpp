// A level's matrix across parts. Its own columns are swept while the ghosts travel, and theirs are then
// added.
#pragma once

#include "distributed/halo.hpp"
#include "sparse/node_rows.hpp"
#include "sparse/sweep.hpp"

namespace headrace::amg {

// Collective. `joined` is plain rows with the ghosts' blocks last, whose values
// are copied, times `scale`. `own` sweeps the other blocks, or is null for those to be copied too.
std::unique_ptr<SweepOperator> split_sweep(std::shared_ptr<const Halo> halo, const NodeRows& joined,
                                           double scale, std::unique_ptr<SweepOperator> own);

}  // namespace headrace::amg
