// Matrices whose indices count from 1.
#pragma once

#include "headrace/context.hpp"
#include "headrace/csr.hpp"
#include "runtime/buffer.hpp"

namespace headrace::c_api {

struct ShiftedIndices {
  Buffer<Count> offsets;
  Buffer<Index> columns;
  // In their place where ranks have more columns than one part can hold.
  Buffer<Count> wide_columns;
};

// The same matrix counted from 0, with its offsets and indices in `shifted`, on the device. Its errors count
// from 1.
CsrView shift_to_zero(const Context& context, const CsrView& csr, ShiftedIndices& shifted);

}  // namespace headrace::c_api
