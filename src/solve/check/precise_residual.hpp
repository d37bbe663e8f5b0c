// b - A x with no rounding but that of the result. Corrections from it can go on to an x that is right to its
// last digits, where a plain residual's rounding would leave the condition number times that.
#pragma once

#include "distributed/matrix_part.hpp"
#include "solve/system.hpp"

namespace headrace {

struct PreciseResidual {
  Buffer<double> r;
  // |A| |x| + |b|, which is the scale of each row's rounding.
  Buffer<double> magnitudes;
};

// Collective. `b` is null for zero. Where `matrix` is null, r is an operator's plain residual, and the
// magnitudes are right only on average.
PreciseResidual precise_residual(const System& system, const MatrixPart* matrix, const double* b,
                                 const double* x);

}  // namespace headrace
