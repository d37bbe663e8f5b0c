// A gallery problem for several processes, none of which holds all of it.
#pragma once

#include <cstdint>
#include <string_view>

#include "headrace/csr.hpp"

namespace headrace {

// The rows that base/row_cuts.hpp gives to `part` of `parts`, with the whole matrix's columns. They may be
// none. `block` is as for cut_step.
HostCsr gallery_part(std::string_view name, std::int64_t side, int part, int parts, int block, int threads);

}  // namespace headrace
