// The tar archives of the SuiteSparse Matrix Collection. NAME/NAME.mtx or NAME/NAME.rb is the matrix, and
// files such as NAME/NAME_b.mtx come with it, in any order.
#pragma once

#include <functional>
#include <string_view>

#include "io/dense_layouts.hpp"
#include "io/input.hpp"
#include "io/wanted.hpp"

namespace headrace::io {

// Whether a file with these first bytes is a tar archive.
bool is_tar(std::string_view start);

// Calls `read` while the input's content is the member that is wanted. One pass, so a pipe will do.
Content read_collection_archive(Input& input, Wanted wanted, const std::function<Content()>& read);

}  // namespace headrace::io
