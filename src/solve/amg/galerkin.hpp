// The coarse matrix P' (A P), in double precision. The patterns of both products are found once and kept, so
// new values cost the sums alone.
#pragma once

#include <optional>
#include <vector>

#include "solve/amg/prolongator.hpp"
#include "sparse/block_matrix.hpp"

namespace headrace::amg {

// A range of fine nodes, with its range of A P's blocks, and the range of the aggregates that it adds to.
struct GalerkinStage {
  Count first_node;
  Count last_node;
  Count first_block;
  Count last_block;
  Count first_aggregate;
  Count last_aggregate;
};

struct GalerkinPlan {
  // Of A P, whose values exist one stage at a time, to bound the memory. A CPU leaves its rows unsorted.
  BlockPattern product;
  std::vector<GalerkinStage> stages;
  BlockPattern coarse;
};

// The most blocks that a coarse matrix may have. With more it has filled in so far that it saves no work.
Count most_coarse_blocks(Count fine_blocks);

// Nothing where it would have more than `most_blocks`.
std::optional<GalerkinPlan> plan_galerkin(Device& device, const NodeRows& a, const Prolongator& p,
                                          Count most_blocks);

// The values of plan.coarse.
Buffer<double> sum_galerkin(Device& device, const NodeRows& a, const Prolongator& p,
                            const GalerkinPlan& plan);

// One stage's work. It writes the stage's blocks of A P, one after another, and adds their terms to `coarse`.
struct GalerkinWork {
  const NodeRows& a;
  const Prolongator& p;
  const GalerkinPlan& plan;
  GalerkinStage stage;
  double* product;
  double* coarse;
};

}  // namespace headrace::amg

namespace headrace::cpu {
void sum_galerkin_stage(Device& device, const amg::GalerkinWork& work);
}  // namespace headrace::cpu

namespace headrace::gpu {
void sum_galerkin_stage(Device& device, const amg::GalerkinWork& work);
}  // namespace headrace::gpu
