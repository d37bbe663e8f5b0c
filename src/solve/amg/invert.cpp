// Gauss-Jordan elimination. It is apart from dense_inverse.cpp since nvcc cannot clone it for each vector
// width.

#include "runtime/cpu/vectorized.hpp"
#include "solve/amg/dense_inverse.hpp"

namespace headrace::amg {

HEADRACE_VECTORIZED Reach invert(double* matrix, Count n, const double* masses, double null_share) {
  Reach reach;
  for (Count k = 0; k < n; ++k) {
    double* __restrict pivot_row = matrix + k * n;
    // The pivot is the energy of a vector that is 1 here, and whose earlier unknowns stand in this column.
    double mass = masses[k];
    for (Count i = 0; i < k; ++i) mass += matrix[i * n + k] * matrix[i * n + k] * masses[i];
    const double reciprocal = std::fabs(pivot_row[k]) > null_share * mass ? 1 / pivot_row[k] : 0;
    if (reciprocal != 0) reach.least_energy.add(std::fabs(pivot_row[k]) / mass);
    if (reciprocal == 0 && mass > 0) ++reach.null_vectors;
    pivot_row[k] = 1;
    for (Count j = 0; j < n; ++j) pivot_row[j] *= reciprocal;
    for (Count i = 0; i < n; ++i) {
      if (i == k || matrix[i * n + k] == 0) continue;
      double* __restrict row = matrix + i * n;
      const double factor = row[k];
      row[k] = 0;
      for (Count j = 0; j < n; ++j) row[j] -= factor * pivot_row[j];
    }
  }
  return reach;
}

}  // namespace headrace::amg
