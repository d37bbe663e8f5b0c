// The exchangeable parts of a multigrid. Their functions are collective.
//
// The cycle is in single precision. It keeps each level's residual divided by that level's scales S, the l1
// norms of its rows, so that all its vectors have the units of x.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "solve/amg/exact_level.hpp"
#include "solve/amg/prolongator.hpp"
#include "solve/amg/reach.hpp"

namespace headrace::amg {

// The approximation to one level's x, on its way through a cycle.
struct Iterate {
  // Has the level's b and factors, with which `matrix` multiplies by S^-1 A.
  Sweep pass;
  const SweepOperator* matrix;
  // It is `weight` times `x`, so that a multiple of b costs no sweep.
  const float* x;
  float weight;
  // `x` is `own` once anything has been written.
  float* own;
  float* spare;

  // Queues spare = x_weight x + b_weight b + product_weight S^-1 A x, for the weighted x.
  void sweep_to_spare(float x_weight, float b_weight, float product_weight) const {
    Sweep sweep = pass;
    sweep.x = x;
    sweep.y = spare;
    sweep.x_weight = x_weight * weight;
    sweep.b_weight = b_weight;
    sweep.product_weight = product_weight * weight;
    matrix->sweep(sweep);
  }
  void residual_to_spare() const { sweep_to_spare(0, 1, -1); }

  void take_own() {
    x = own;
    weight = 1;
  }
  void take_spare() {
    std::swap(own, spare);
    take_own();
  }
};

// It must do the same in both calls, for the cycle to be symmetric.
class Smoother {
 public:
  virtual ~Smoother() = default;
  virtual void smooth_from_zero(Iterate& iterate) const = 0;
  virtual void smooth(Iterate& iterate) const = 0;
  // Over the level's matrix, in one `smooth`.
  virtual int sweeps() const = 0;
};

// Its sweep is y = A^-1 S x, plus b_weight b.
class CoarsestSolver : public SweepOperator {
 public:
  virtual Reach reach() const = 0;
};

// Of a body in space.
inline constexpr int rigid_motions = 6;

struct LevelFacts {
  std::size_t depth = 0;
  // Of all parts.
  Count all_rows = 0;
  Count all_entries = 0;
  bool has_joints = false;
  // The unknowns of a node on the next level, once that is known.
  int next_block = 0;
};

struct Recipe {
  // P, or nothing where the level is not worth coarsening. Replaces the near-null vectors by the next
  // level's.
  std::function<std::optional<Prolongator>(const Halo&, const LevelView&, NearNull&, bool is_finest)>
      coarsener;
  // `scales` are the level's S, and do not last.
  std::function<std::unique_ptr<Smoother>(const ExactLevel&, const double* scales, const LevelFacts& own,
                                          const LevelFacts& finest)>
      smoother;
  // Null where the levels should go on.
  std::function<std::unique_ptr<CoarsestSolver>(const ExactLevel&, const LevelView&, const LevelFacts& own,
                                                const LevelFacts& finest)>
      coarsest_solver;
};

}  // namespace headrace::amg
