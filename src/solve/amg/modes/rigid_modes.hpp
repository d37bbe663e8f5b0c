// A structure's rigid-body modes, from its nodes' coordinates or from the matrix alone. All of it is
// collective.
#pragma once

#include <functional>
#include <optional>

#include "solve/amg/exact_level.hpp"
#include "solve/amg/prolongator.hpp"
#include "solve/amg/reach.hpp"

namespace headrace::amg {

// The displacement that each rotation gives a point: gradients[rotation][direction][axis].
struct Rotations {
  double gradients[3][3][3] = {};

  // About the axes. A plane has only the first.
  static Rotations usual(int dimensions);
};

// One for each of a level's nodes, and then its ghosts.
struct Points {
  int dimensions;
  // The numbers from one point to the next.
  int step;
  Buffer<double> values;
};

// A node has the displacements, and a shell's then its three rotations. Each of those is `doubles` rows.
NearNull rigid_modes(const ExactLevel& level, const Points& points, const Rotations& rotations, int doubles);

// The rotations that a solid's real matrix annihilates at these points. They differ from the usual where the
// axes are exchanged, mirrored, turned or in other units. Nothing where the points are not the matrix's.
struct Fit {
  Rotations rotations;
  bool is_mended;
};
std::optional<Fit> fit_rotations(const ExactLevel& level, const Points& points);

// How long to search for a solid's rotations: the more slender or soft it is, the longer, and not at all
// where it is compact. `reach` is that of a multigrid which has only its translations, and `scale` its
// levels'.
int recovery_steps(const Reach& reach, double scale, int dimensions);

// Points that are right locally and up to a factor, which is all that aggregates need of them. The matrix is
// real, symmetric and has a diagonal of this sign. `make_room` is called first, unless the matrix is no
// solid's and there are none.
std::optional<Points> recover_points(const ExactLevel& level, double sign, int steps,
                                     const std::function<void()>& make_room);

}  // namespace headrace::amg
