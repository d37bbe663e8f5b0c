// Matrices whose indices count from 1.
#pragma once

#include "headrace/matrix.hpp"

namespace headrace::c_api {

// Shifts copies of the offsets and indices on the device. Its errors count from 1 too.
Matrix one_based_matrix(const Context& context, const CsrView& csr, const MatrixOptions& options);

}  // namespace headrace::c_api
