// A change of each node's unknowns, x = T y, after which multigrid works on T' A T.
#pragma once

#include "solve/amg/exact_level.hpp"
#include "solve/amg/prolongator.hpp"
#include "sparse/block_matrix.hpp"

namespace headrace::amg {

// Each node's T is an upper triangle, stored as a full square by rows. `basis` goes on over the ghosts.
BlockMatrix change_basis(Device& device, const NodeRows& a, const double* basis);

// Replaces the vectors by T^-1 times them. None stands for constants.
void change_basis(Device& device, const NodeRows& a, const double* basis, NearNull& near_null);

Buffer<double> diagonal_basis(Device& device, int block, const Buffer<double>& scales);

// Collective. Brings each node's own block to `sign` / level.scale times the identity, so that smoothing
// single unknowns solves whole nodes. A curved shell needs that: it is soft along a normal that is no axis.
Buffer<double> orthonormal_basis(const ExactLevel& level, double sign);

}  // namespace headrace::amg
