// The step from one level to the next. All of it is collective.
#pragma once

#include <optional>

#include "solve/amg/coarse_rows.hpp"
#include "solve/amg/crossings.hpp"
#include "solve/amg/exact_level.hpp"
#include "solve/amg/galerkin.hpp"
#include "sparse/plain_sweep.hpp"

namespace headrace::amg {

class Coarsening {
 public:
  // Finds the pattern of P' A P. Nothing where that would fill in.
  static std::optional<Coarsening> by(Prolongator p, const ExactLevel& fine);

  // The next level, from this one's present values. `scales` are this level's, which the restriction takes
  // up.
  ExactLevel coarse_level(const ExactLevel& fine, const double* scales);
  void forget_values() { restriction_values_ = {}; }

  const Halo& aggregates() const { return *p_.aggregates; }
  // Null on one part.
  const AggregateCrossing* crossing() const { return crossing_ ? &*crossing_ : nullptr; }

  // P, and P' S for the level's scales S.
  PlainRowsView prolongation() const;
  PlainRowsView restriction() const;

 private:
  Coarsening(Prolongator p, GalerkinPlan plan) : p_(std::move(p)), plan_(std::move(plan)) {}

  Prolongator p_;
  GalerkinPlan plan_;
  // In the order of P's slots.
  Buffer<float> restriction_values_;
  // Across parts.
  std::optional<CoarseRows> coarse_rows_;
  std::optional<AggregateCrossing> crossing_;
};

}  // namespace headrace::amg
