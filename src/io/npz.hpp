// The sparse matrices of scipy.sparse.save_npz: a zip archive of .npy arrays.
#pragma once

#include "headrace/csr.hpp"
#include "io/input.hpp"

namespace headrace::io {

HostCsr read_npz(Input& input);

}  // namespace headrace::io
