// Chooses and eliminates the pivots of one front.
#pragma once

#include "dense/cpu/workers.hpp"
#include "solve/direct/cpu/front.hpp"

namespace headrace::direct {

// Sets `eliminated`, and updates the candidates that are left. Adds to the zeros and the least pivot of
// `seen` where it replaces one. Throws NotDefinite.
template <class Scalar>
void eliminate_candidates(Front<Scalar>& front, const Factoring& factoring, dense::Workers workers,
                          Pivots& seen);

// Sets the contribution to minus the product of the eliminated pivots.
template <class Scalar>
void update_boundary(const Front<Scalar>& front, const Factoring& factoring, Scalar* contribution,
                     dense::Workers workers);

}  // namespace headrace::direct
