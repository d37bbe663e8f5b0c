// A file holds either a sparse or a dense array, and either may be asked for as a matrix or as vectors.
#pragma once

#include <variant>

#include "headrace/csr.hpp"
#include "headrace/dense.hpp"

namespace headrace::io {

// Where several readers share a file, always this reader's rows as a HostCsr.
using Content = std::variant<HostCsr, HostDense>;

// Vectors must be finite, and only the parser of a text can name the line of one that is not.
enum class NonFinite { pass, refuse };

HostDense allocate_dense(std::int64_t rows, std::int64_t columns, bool is_complex = false);
// `stored` has the right shape, and its values row after row.
HostDense from_row_major(HostDense stored, int threads);
HostDense to_dense(const HostCsr& matrix, int threads);
HostCsr to_csr(const HostDense& dense, int threads);

}  // namespace headrace::io
