// PETSc's binary format: matrices and vectors one after another, each led by the number of its class.
#pragma once

#include <string_view>

#include "io/dense_layouts.hpp"
#include "io/input.hpp"
#include "io/wanted.hpp"

namespace headrace::io {

// Whether a file with these first bytes is one.
bool is_petsc(std::string_view start);

Content read_petsc(Input& input, Wanted wanted);

}  // namespace headrace::io
