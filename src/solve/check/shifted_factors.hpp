// Exact factors of a matrix that is singular to working precision, after a small shift of its diagonal. They
// tell a true null space, which stands apart from the other singular values, from a matrix whose singular
// values fall on without a gap, such as Hilbert's.
//
// With M = A + t D, the filter M^-1 A multiplies a singular vector by s / (s + t). So it passes what lies
// well above the shift, and stops the null space.
//
// That fails where the zero eigenvalue is defective, as it often is where the pattern alone makes a matrix
// singular. Raising only the pivots that vanish then gives a filter that is a projection.
#pragma once

#include "solve/direct/factorisation.hpp"
#include "solve/system.hpp"

namespace headrace {

// All of it is collective.
class ShiftedFactors {
 public:
  // Null where the matrix has no null space with a gap above it, or there is no room to find out. The system
  // has entries, and outlives the result.
  static std::unique_ptr<ShiftedFactors> with_gap(const System& system, direct::Kind kind,
                                                  bool defies_refinement);

  ShiftedFactors(const System& system, direct::Kind kind, direct::Remedy remedy);

  // A^-1 r, without the null space.
  Buffer<double> solve(const double* r) const;

 private:
  // Whether all that lies below ten times the shift is null space.
  bool has_gap(double null_share) const;
  // v = kept v + passed M^-1 A v, several times over.
  void filter(double* v, double kept, double passed, int times) const;

  const System& system_;
  direct::Factorisation factors_;
};

}  // namespace headrace
