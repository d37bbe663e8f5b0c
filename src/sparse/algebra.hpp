// New matrices from old ones, on the device. Rows are sorted and free of duplicates, going in and coming out.
// Entries that cancel stay as zeros, so a pattern never depends on the values. Each sum has a fixed order.
//
// They work on real forms too, whose rows and columns must then be picked in pairs.
#pragma once

#include "sparse/block_matrix.hpp"

namespace headrace {

// The rows may come in any order, and the columns rise.
DeviceCsr submatrix(Device& device, const CsrArrays& a, const Buffer<Index>& rows,
                    const Buffer<Index>& columns);

// For a real form, that of the conjugate transpose.
DeviceCsr transpose(Device& device, const CsrArrays& a);

// With the place in `a` of each entry. It reads no value.
struct TransposedPattern {
  BlockPattern pattern;
  Buffer<Count> sources;
};
TransposedPattern transpose_pattern(Device& device, const CsrArrays& a);

// alpha A + beta B, which have one shape.
DeviceCsr add(Device& device, double alpha, const CsrArrays& a, double beta, const CsrArrays& b);

// A B.
DeviceCsr multiply(Device& device, const CsrArrays& a, const CsrArrays& b);

}  // namespace headrace
