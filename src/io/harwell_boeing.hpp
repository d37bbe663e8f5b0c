// Harwell-Boeing files and those of their successor, Rutherford-Boeing.
#pragma once

#include "io/dense_layouts.hpp"
#include "io/input.hpp"
#include "io/wanted.hpp"

namespace headrace::io {

Content read_harwell_boeing(Input& input, Wanted wanted);

}  // namespace headrace::io
