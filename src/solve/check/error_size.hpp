// The size of an error beside x, in the 2-norm. All of it is collective, on device memory in the solver's
// order. `structure` is null for a user's operator, which is one component.
#pragma once

#include "solve/check/structure.hpp"
#include "solve/system.hpp"

namespace headrace {

double norm_of(const System& system, const double* vector);
double dot_of(const System& system, const double* a, const double* b, const double* weights = nullptr);

// |error| / |x|, and at most 1.
double relative_size(const System& system, const double* error, const double* x);

// The same for the connected component where it is largest. The components are not looked for where every
// row is within `tolerance`, and it is then the worst row's. `null_space`, if given, is left out of x.
double worst_relative_size(const System& system, Structure* structure, const double* error, const double* x,
                           double tolerance, const NullSpace* null_space);

// Sets x to zero on each component where b is, since any other x has a relative error of 1 there.
void clear_unloaded(const System& system, Structure* structure, const double* b, double* x);

// factor |r| / scales, or `factor` |z| where z is given and that is larger.
Buffer<double> error_bound(const System& system, double factor, const double* r, const double* scales,
                           const double* z = nullptr);

// Entries of unit variance, times `scales` where those are given.
Buffer<double> random_vector(const System& system, const double* scales);

}  // namespace headrace
