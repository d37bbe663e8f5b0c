// The sparse matrices of scipy.sparse.save_npz: a zip archive of .npy arrays.
#pragma once

#include "headrace/csr.hpp"
#include "io/input.hpp"

namespace headrace::io {

inline constexpr std::string_view zip_magic = "PK\3\4";

HostCsr read_npz(Input& input);

}  // namespace headrace::io
