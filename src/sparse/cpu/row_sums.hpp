// The products of plain rows of single entries with a vector.
#pragma once

#include "runtime/cpu/threads.hpp"
#include "sparse/plain_sweep.hpp"

namespace headrace::cpu {

// Writes a sum for each of `rows`, from sums[0] on. A fixed width must be a multiple of 4.
void sum_rows(const PlainRowsView& matrix, Range rows, const float* x, float* sums);

}  // namespace headrace::cpu
