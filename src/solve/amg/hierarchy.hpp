// The levels of a multigrid. They are built in double precision, and kept in single for the cycle.
//
// Each coarse matrix is summed from the exact one above it, and rounded only afterwards. The cycle then sees
// rounding as noise in P, whose effect on a smooth vector's energy is of the second order.
#pragma once

#include <vector>

#include "solve/amg/coarsening.hpp"
#include "solve/amg/narrow_matrix.hpp"
#include "solve/amg/parts.hpp"

namespace headrace::amg {

// It is gathered, or solved, or else smoothed and perhaps coarsened.
struct Level : LevelFacts {
  // The part's own, and the length of its vectors, which may go on over other parts' aggregates.
  Count rows = 0;
  Count room = 0;
  // The inverses of its scales.
  Buffer<float> row_factors;

  // If so, this only leads to the next Level, which is the same one whole and has this pattern.
  std::optional<Gathering> gathering;
  BlockPattern whole_pattern;

  std::unique_ptr<CoarsestSolver> solver;

  NarrowMatrix matrix;
  std::unique_ptr<Smoother> smoother;
  std::optional<Coarsening> coarsening;
};

class Hierarchy {
 public:
  // Collective, as is `refresh`.
  Hierarchy(const ExactLevel& finest, NearNull near_null, Recipe recipe);

  // For new values in the same pattern. Keeps the aggregates and P. Unusable if it throws.
  void refresh(const ExactLevel& finest);

  const std::vector<Level>& levels() const { return levels_; }
  const Reach& reach() const { return reach_; }
  // Of the finest level.
  const double* scales() const { return finest_scales_.data(); }

 private:
  // Without `near_null`, they follow the coarsenings that exist.
  void descend(const ExactLevel& finest, NearNull* near_null);
  // Returns the next level's matrix, if there is one.
  std::optional<ExactLevel> set_up(std::size_t index, const ExactLevel& exact, NearNull* near_null);
  void add_level(const ExactLevel& exact);
  ExactLevel gather(Level& level, const ExactLevel& exact, NearNull* near_null);
  void add_smoother(Level& level, const ExactLevel& exact, const double* scales);

  Recipe recipe_;
  // For the levels that every part has whole.
  Communicator alone_;
  std::vector<Level> levels_;
  Buffer<double> finest_scales_;
  Reach reach_;
};

}  // namespace headrace::amg
