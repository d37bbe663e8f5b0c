// The levels of a multigrid. They are built in double precision, and kept in single for the cycle.
//
// Each coarse matrix is summed from the exact one above it, and rounded only afterwards. The cycle then sees
// rounding as noise in P, whose effect on a smooth vector's energy is of the second order.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "solve/amg/coarse_rows.hpp"
#include "solve/amg/crossings.hpp"
#include "solve/amg/galerkin.hpp"
#include "solve/amg/reach.hpp"
#include "sparse/operator.hpp"
#include "sparse/plain_sweep.hpp"

namespace headrace::amg {

struct FineMatrix {
  // Across parts, plain rows with the ghosts' blocks last.
  NodeRows rows;
  std::shared_ptr<const Halo> halo;
  bool is_symmetric;
  // The layout of the part's own columns, if the rows are in its order; it may have a quicker form for the
  // cycle.
  const StoredMatrix* stored;
  // A power of two that brings the values within the range of single precision.
  double scale;
};

// The step to the next level.
struct Coarsening {
  Prolongator p;
  GalerkinPlan plan;
  // P' D in the order of p.slots, for the smoother's diagonal D.
  Buffer<float> restriction_values;
  // Across parts.
  std::optional<CoarseRows> coarse_rows;
  std::optional<AggregateCrossing> crossing;

  // The next level's values.
  Buffer<double> sum(Device& device, const NodeRows& a) const;
  PlainRowsView prolongation() const;
  PlainRowsView restriction() const;
};

// The cycle keeps each residual divided by D, so that all its vectors have the units of x.
struct Level {
  // The part's own, and the length of its vectors, which may go on over other parts' aggregates.
  Count rows = 0;
  Count room = 0;
  // Of all parts.
  Count all_rows = 0;
  Count all_entries = 0;
  std::size_t depth = 0;
  // If so, this only leads to the next Level, which is the same one whole.
  std::optional<Gathering> gathering;
  // With row_factors, it multiplies by D^-1 A. Null on a level that is solved exactly.
  std::unique_ptr<SweepOperator> matrix;
  Buffer<float> row_factors;
  std::unique_ptr<SweepOperator> inverse;
  std::optional<Coarsening> coarsening;

  // What `matrix` reads, where no layout or coarsening holds it.
  BlockPattern own_pattern;
  Buffer<float> own_values;
};

class Hierarchy {
 public:
  // Collective, as is `refresh`.
  Hierarchy(const FineMatrix& fine, NearNull near_null);

  // For new values in the same pattern. Keeps the aggregates and P. Unusable if it throws.
  void refresh(const FineMatrix& fine);

  const std::vector<Level>& levels() const { return levels_; }
  bool is_symmetric() const { return is_symmetric_; }
  const Reach& reach() const { return reach_; }
  // D on the finest level.
  const double* diagonal() const { return diagonal_.data(); }

 private:
  // Without `near_null`, it follows the coarsenings that exist.
  void descend(const FineMatrix& fine, NearNull* near_null);

  void add_level(const NodeRows& a, const Halo& halo);

  Device& device_;
  // For the levels that every part has whole.
  Communicator alone_;
  bool is_symmetric_;
  std::vector<Level> levels_;
  Buffer<double> diagonal_;
  Reach reach_;
};

}  // namespace headrace::amg
