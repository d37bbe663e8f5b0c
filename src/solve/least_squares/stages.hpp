// The two ways to a fit: the iteration alone, and with factors.
//
// A small gradient hides whatever lies along small singular values. So each way also takes a random vector,
// the probe, and removes from it all that B can see. Either it vanishes, and B has full rank with no singular
// value that the method misses; or what is left is a null vector.
#pragma once

#include "solve/least_squares/journal.hpp"
#include "solve/least_squares/lsmr.hpp"

namespace headrace::fit {

struct Outcome {
  // Of y or of x, whichever is larger, relative; 1 where the method could not settle it.
  double error = 1;
  double condition = 1;
  bool is_deficient = false;
  // Whether x is a minimum that could not be made the shortest.
  bool may_be_longer = false;
  // Unless it is, another method may do better.
  bool is_final = false;
};

// Both write y, from zero, for the first `count` columns of b. The next one is zero, and is the probe's.
// Where B is deficient, it is the shortest y.

// `is_slow` is given the iterations so far and a forecast of those to come. If x must be the shortest,
// it ends as soon as B proves deficient under scales that differ.
Outcome iterate(const Problem& problem, const Block& b, int count, Block& y, bool must_be_shortest,
                Journal& journal, const std::function<bool(double done, double left)>& is_slow);

// What the probe has shown of a set of factors.
struct Trial {
  enum class Rank { full, deficient, unknown } rank;
  // The square of the least singular value, other than zero, of B under the factors.
  double clustering;
  // The Frobenius norm of B's pseudo-inverse, roughly.
  double inverse_norm;
};
Trial try_factors(const Problem& problem, const NormalInverse& inverse, Journal& journal);
Outcome solve_by_factors(const Problem& problem, const NormalInverse& inverse, const Trial& trial,
                         const Block& b, int count, Block& y, Journal& journal);

// For both.

inline constexpr double unit_rounding = 0x1p-53;
// A probe this short has vanished. Its share in any one direction started near 1.
inline constexpr double vanished_probe = 1e-4;
// Of |B| times its first length, the residual of one that is a null vector.
inline constexpr double null_residual = 1e-14;

// What rounding leaves of any method's relative error.
inline double attainable_error(double condition, double residual_over_fit) {
  return unit_rounding * condition * (1 + condition * residual_over_fit);
}

}  // namespace headrace::fit
