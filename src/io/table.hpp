// Vectors as plain numbers, a row a line, the way programs, editors and spreadsheets save them.
#pragma once

#include "headrace/dense.hpp"
#include "io/input.hpp"

namespace headrace::io {

HostDense read_plain_text(Input& input);

}  // namespace headrace::io
