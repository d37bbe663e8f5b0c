// Matrix Market files: https://math.nist.gov/MatrixMarket/formats.html, with the `vector` extension.
#pragma once

#include "io/dense_layouts.hpp"
#include "io/input.hpp"

namespace headrace::io {

Content read_matrix_market(Input& input, NonFinite non_finite);

}  // namespace headrace::io
